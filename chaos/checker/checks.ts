import { type History, isByHttp, numberOf } from "../history.ts";
import { broadcastsGoOnce } from "./broadcasts.ts";
import { recoveries } from "./recovery.ts";
import { socketsEchoOnce, socketsLoseNothing } from "./sockets.ts";
import { answersAreReported, everyoneAnswered, failuresHaveCause, neverAnsweredTwice, neverStale } from "./turns.ts";
import { caughtByFreeze, causeOf, groupBy, type Views, viewsOf } from "./views.ts";
import { neverEarly, turnsAreHeld } from "./waiting.ts";

// The checker knows only what the mocks and the API's clients saw. It imports nothing of the service.

type Check = (views: Views) => Iterable<string>;

function* loggedOnce({ written, received, receivedOf }: Views) {
  for (const number of written.keys()) {
    const times = receivedOf.get(`${number}`)?.length ?? 0;
    if (times !== 1) yield `message ${number} was logged ${times} times`;
  }
  const personOf = (text: string) => written[numberOf(text)]?.person;
  for (const { text } of received) if (personOf(text) === undefined) yield `nobody wrote "${text}"`;
  for (const [conversation, events] of groupBy(received, (event) => event.conversation)) {
    if (new Set(events.map(({ text }) => personOf(text))).size > 1) yield `${conversation} mixes several people`;
  }
  for (const [person, events] of groupBy(received, ({ text }) => personOf(text))) {
    if (new Set(events.map((event) => event.conversation)).size > 1) yield `person ${person} has several conversations`;
  }
}

function* noneTwice({ shownOf, outcomesOf }: Views) {
  for (const [text, { length }] of shownOf) if (length > 1) yield `echo ${text} was shown ${length} times`;
  for (const [text, { length }] of outcomesOf) if (length > 1) yield `echo ${text} has ${length} outcomes in the log`;
}

function* shownOrFailed({ written, attempts, outcomes, shown, outcomesOf, shownOf }: Views) {
  for (const { text, answer, detail } of attempts) {
    if (answer === "accepted" && !outcomesOf.get(text)?.some(({ id }) => id === detail))
      yield `echo ${text} was accepted as ${detail}, which never ended`;
  }
  for (const { type, text, error } of outcomes) {
    if (type === "message.sent" && !shownOf.has(text)) yield `echo ${text} is logged as sent, and was not shown`;
    // No fault of this run is a reason for any other failure.
    if (type === "message.failed" && error !== "delivery_unknown") yield `echo ${text} failed as ${error}`;
  }
  for (const { text, person } of shown) {
    if (!outcomesOf.has(text)) yield `echo ${text} was shown, and has no outcome in the log`;
    if (written[numberOf(text)]?.person !== person) yield `echo ${text} was shown to the wrong person`;
  }
}

/** Without this, a service that reported everything as unknown would pass. */
function* unknownsHaveCause(views: Views) {
  for (const unknown of views.unknowns) {
    if (!causeOf(views, unknown))
      yield `echo ${unknown.text} is delivery_unknown, with no gate killed or frozen and no answer spoilt`;
  }
}

function* inOrder(views: Views) {
  const { written, received, shown, postsOf, attemptsOf } = views;
  function* rising(items: { text: string }[], verb: string) {
    const last = new Map<number | undefined, number>();
    for (const { text } of items) {
      const number = numberOf(text);
      const person = written[number]?.person;
      if (number < (last.get(person) ?? 0)) yield `${text} was ${verb} after ${last.get(person)}`;
      last.set(person, number);
    }
  }
  // A send that its caller gave up on has no place in the order: a frozen api may hand it on at any time.
  // Nor has a scheduled one, which goes when it is due.
  const hasPlace = (text: string) =>
    attemptsOf.get(text)?.some(({ answer, sendAt }) => answer === "accepted" && !sendAt) ?? true;
  const caught = caughtByFreeze(views);
  const placed = shown.filter((each) => hasPlace(each.text) && !caught.has(each));
  const firstPosts = [...postsOf.keys()].map((text) => ({ text }));
  yield* rising(received, "logged");
  yield* rising(firstPosts, "first posted");
  yield* rising(placed, "shown");
}

function* streamIsLog({ stream, log }: Views) {
  for (let index = 0; index < Math.max(stream.length, log.length); index++) {
    const [streamed, logged] = [stream[index], log[index]];
    if (streamed?.id === logged?.id && streamed?.digest === logged?.digest) continue;
    yield `event ${index} differs: ${streamed?.id ?? "none"} on the stream, ${logged?.id ?? "none"} in the log`;
    return;
  }
}

function* refusedNotSent({ attemptsOf, shownOf, outcomesOf }: Views) {
  for (const [text, attempts] of attemptsOf) {
    if (attempts.every(({ answer }) => answer === "not_accepted") && (shownOf.has(text) || outcomesOf.has(text)))
      yield `echo ${text} was refused as not_accepted, and went on`;
  }
}

function* noReplyLost({ written, postsOf, outcomesOf }: Views) {
  for (const [number, { route }] of written.entries()) {
    if (!postsOf.has(`${number}`)) yield `message ${number} never reached the webhook`;
    else if (!isByHttp(route) && !outcomesOf.has(`${number}`)) yield `the reply to ${number} has no outcome`;
  }
}

function* sendsGetThrough({ written, attempts }: Views) {
  const accepted = new Set(attempts.flatMap(({ text, answer }) => (answer === "accepted" ? numberOf(text) : [])));
  for (const { text, answer, detail } of attempts) if (answer === "unexpected") yield `echo ${text} got ${detail}`;
  for (const [number, { route }] of written.entries()) {
    if (isByHttp(route) && !accepted.has(number)) yield `no echo of ${number} was ever accepted`;
  }
}

function* movesInTime(views: Views) {
  for (const { fault, clearMs = 0 } of recoveries(views)) {
    if (clearMs > 15_000)
      yield `after ${fault.kind} ${fault.target}, its work could move for ${clearMs} ms before it did`;
  }
}

const CHECKS = {
  "every inbound message is logged once": loggedOnce,
  "every accepted send is shown or reported failed": shownOrFailed,
  "nothing is sent twice": noneTwice,
  "every unknown outcome has a cause": unknownsHaveCause,
  "each conversation keeps its order": inOrder,
  "the stream equals the log": streamIsLog,
  "nothing refused as not_accepted is sent": refusedNotSent,
  "no delivery or reply is lost": noReplyLost,
  "every HTTP send gets 202 or 503, and in the end 202": sendsGetThrough,
  "a held turn keeps its conversation waiting": turnsAreHeld,
  "no scheduled send is early": neverEarly,
  "the replicas answer every message": everyoneAnswered,
  "no message is answered twice": neverAnsweredTwice,
  "no answer is stale": neverStale,
  "every answer's outcome is reported truly": answersAreReported,
  "every failed turn has a cause": failuresHaveCause,
  "Slack and Discord lose no message": socketsLoseNothing,
  "Slack and Discord show each echo once": socketsEchoOnce,
  "a broadcast reaches each person once": broadcastsGoOnce,
  "a lost worker's work moves within 15 s": movesInTime,
  "no process exits by itself": ({ exits }) => exits,
} satisfies Record<string, Check>;

export function check(history: History): { name: string; violations: string[] }[] {
  const views = viewsOf(history);
  return Object.entries<Check>(CHECKS).map(([name, run]) => ({ name, violations: [...run(views)] }));
}
