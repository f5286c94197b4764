// The replicas' app, judged by what its people saw. The API's reports can only excuse an answer that is missing.
import { type Fault, isOutcome, readAnswer, type TurnHistory } from "../history.ts";
import { causeOf, groupBy, messagesOf, type Views } from "./views.ts";

/** The most that may pass, for a gate that is running, from its last look at the log until the mock has its call. */
const CALL_MS = 2000;
const MAX_ATTEMPTS = 5;

/** The answers on people's screens. */
export const answersOf = ({ shown }: TurnHistory) => shown.map((each) => ({ ...each, ...readAnswer(each.text) }));

type Answer = ReturnType<typeof answersOf>[number];

const outcomesOf = ({ log }: TurnHistory) => messagesOf(log).filter(isOutcome);

export function* everyoneAnswered({ turns }: Views) {
  const { written, reported } = turns;
  const answered = new Set<number>();
  const lastAnswered = new Map<number, number>();
  for (const { text, person, numbers } of answersOf(turns)) {
    if (numbers.length === 0 || numbers.some((number) => written[number]?.person !== person))
      yield `person ${person} was shown "${text}", which is no answer to them`;
    for (const number of numbers) answered.add(number);
    lastAnswered.set(person, Math.max(lastAnswered.get(person) ?? -1, ...numbers));
  }
  const unknown = new Set(
    outcomesOf(turns).flatMap(({ text, error }) => (error === "delivery_unknown" ? readAnswer(text).numbers : [])),
  );
  const failed = new Set(reported.flatMap(({ status, messages }) => (status === "failed" ? messages : [])));
  for (const [number, { person }] of written.entries()) {
    // A failed turn's messages join the next one, so a later answer must name them.
    const hasFailed = failed.has(number) && number > (lastAnswered.get(person) ?? -1);
    if (!answered.has(number) && !unknown.has(number) && !hasFailed)
      yield `message ${number} of person ${person} was never answered`;
  }
}

export function* neverAnsweredTwice({ turns }: Views) {
  const named = answersOf(turns).flatMap(({ numbers }) => numbers);
  for (const [number, { length }] of groupBy(named, (each) => each)) {
    if (length > 1) yield `message ${number} was answered ${length} times`;
  }
}

/** The answers that were shown after the person's next message had been confirmed, which was at `newerAt`. */
export function crossings(turns: TurnHistory): (Answer & { newer: number; newerAt: number })[] {
  const numbered = turns.written.map((message, number) => ({ ...message, number }));
  const writtenBy = groupBy(numbered, ({ person }) => person);
  return answersOf(turns).flatMap((answer) => {
    const last = Math.max(...answer.numbers);
    const next = writtenBy.get(answer.person)?.find(({ number }) => number > last);
    if (next?.confirmedAt === undefined || next.confirmedAt >= answer.at) return [];
    return { ...answer, newer: next.number, newerAt: next.confirmedAt };
  });
}

/** The earliest that a gate can have taken its last look before this call. */
function earliestLook({ by, at, madeAt }: Answer, faults: Fault[]): number {
  const freezes = faults.filter(({ kind, target }) => target === by && kind.startsWith("freeze"));
  let earliest = at - CALL_MS;
  // A gate may freeze between its look and its call, and freeze again as soon as it has thawed.
  for (const { from, to } of freezes.sort((a, b) => b.from - a.from)) {
    if (from < at && to > earliest) earliest = from - CALL_MS;
  }
  return Math.max(earliest, madeAt);
}

export function* neverStale({ turns, faults }: Views) {
  for (const { newer, newerAt, ...answer } of crossings(turns)) {
    if (newerAt < earliestLook(answer, faults))
      yield `"${answer.text}" was shown ${answer.at - newerAt} ms after message ${newer} was confirmed`;
  }
}

/** Without this, a service that reported every answer as unknown would pass. */
export function* answersAreReported(views: Views) {
  const outcomes = outcomesOf(views.turns);
  const shown = new Set(views.turns.shown.map(({ text }) => text));
  const ended = new Set(outcomes.map(({ text }) => text));
  for (const text of shown) if (!ended.has(text)) yield `"${text}" was shown, and has no outcome in the log`;
  for (const outcome of outcomes) {
    const { type, text, error } = outcome;
    if (type === "message.sent") {
      if (!shown.has(text)) yield `"${text}" is logged as sent, and was not shown`;
    } else if (error === "delivery_unknown") {
      if (!causeOf(views, outcome)) yield `"${text}" is delivery_unknown, with no gate lost and no answer spoilt`;
    } else if (error !== "superseded") yield `"${text}" failed as ${error}`;
    else if (shown.has(text)) yield `"${text}" is logged as dropped, and was shown`;
  }
}

/** Without this, a service that reported every turn as failed would pass. */
export function* failuresHaveCause({ turns: { reported }, faults }: Views) {
  for (const { id, messages, expiresAt } of reported.filter(({ status }) => status === "failed")) {
    const attempts = reported.filter((turn) => turn.messages.at(-1) === messages.at(-1));
    const since = Math.min(...attempts.map(({ from }) => from));
    // No mock stands between a replica and the service.
    const meanwhile = faults.filter(
      ({ target, from, to }) => !["telegram", "socket", "webhook"].includes(target) && from <= expiresAt && since <= to,
    );
    if (attempts.length < MAX_ATTEMPTS) yield `${id} failed after ${attempts.length} attempts`;
    else if (meanwhile.length === 0) yield `${id} failed with no fault in its way`;
  }
}
