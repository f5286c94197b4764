import { expect, test } from "vitest";
import { answerText, type History, type LoggedEvent } from "../history.ts";
import { check } from "./checks.ts";
import { recoveries } from "./recovery.ts";
import { viewsOf } from "./views.ts";

function event(type: string, text: string, person: number, at: number, error?: string): LoggedEvent {
  const message = { id: `msg_${text}`, text, createdAt: 1000, error };
  return { id: `${type}/${text}`, type: `message.${type}`, at, conversation: `conv_${person}`, message, digest: "" };
}

const post = (text: string, at: number) => ({ text, at, answered: true });

const FIRST = answerText([0, 1], 1500);
const LAST = answerText([2, 3], 31_000);
const turn = (status: string, messages: number[], from: number) => ({
  id: `turn_${from}`,
  status,
  messages,
  from,
  expiresAt: from + 3000,
});

/** Person 11 writes twice and is answered. Later they interrupt, and the answer to message 2 alone is dropped. */
function soundTurns(): History["turns"] {
  return {
    written: [1000, 1100, 29_000, 30_000].map((at) => ({ person: 11, at, confirmedAt: at + 50 })),
    shown: [
      { person: 11, text: FIRST, at: 1600, by: "gate-1" },
      { person: 11, text: LAST, at: 31_100, by: "gate-1" },
    ],
    log: [
      event("sent", FIRST, 11, 1700),
      event("failed", answerText([2], 29_900), 11, 30_100, "superseded"),
      event("sent", LAST, 11, 31_200),
    ],
    reported: [turn("answered", [0, 1], 1300), turn("superseded", [2], 29_200), turn("answered", [2, 3], 30_200)],
  };
}

/**
 * Person 1 gets replies, the last lost with its gate. Person 2 is answered with a key, and person 3 without. Person 4's
 * turns are held, the first until it times out. Person 5's echoes are scheduled, the second before the first.
 */
function soundHistory(): History {
  const people = [1, 1, 1, 2, 3, 4, 4, 5, 5];
  const routes = ["reply", "reply", "reply", "keyed", "unkeyed", "held", "held", "scheduled", "scheduled"] as const;
  const sent = [...Object.entries({ 0: 1, 1: 1, 3: 2, 5: 4, 6: 4, 8: 5, "4.2": 3 }), ["7", 5] as const];
  const log = [
    ...people.map((person, number) => event("received", `${number}`, person, 900)),
    ...sent.map(([text, person]) => event("sent", text, person, 1200)),
    event("failed", "2", 1, 12_000, "delivery_unknown"),
  ];
  return {
    written: routes.map((route, number) => ({ route, person: people[number] ?? 0 })),
    shown: sent.map(([text, person]) => ({ text, person, at: 1100, by: "gate-1" })),
    spoilt: [],
    polls: [],
    posts: [
      ...["0", "1", "2", "3", "7", "8"].map((text) => post(text, 950)),
      post("5", 950),
      post("5", 3950),
      post("6", 4100),
      post("4", 950),
    ],
    acks: [
      { text: "5", at: 4000 },
      { text: "6", at: 4200 },
    ],
    attempts: [
      { text: "3", answer: "not_accepted" },
      { text: "3", answer: "accepted", detail: "msg_3" },
      { text: "4", answer: "not_accepted" },
      { text: "7", answer: "accepted", detail: "msg_7", sendAt: 1100 },
      { text: "8", answer: "accepted", detail: "msg_8", sendAt: 1000 },
      { text: "4.2", answer: "accepted", detail: "msg_4.2" },
    ],
    log,
    stream: log,
    faults: [{ kind: "freeze-long", target: "gate-1", from: 2000, to: 15_000 }],
    exits: [],
    turns: soundTurns(),
    broadcasts: {
      listed: [{ person: 9, text: "News" }],
      shown: [{ person: 9, text: "News", at: 1100, by: "gate-1" }],
      counts: { waiting: 0, sent: 1, failed: 0, skipped: 0 },
    },
    sockets: {
      written: [{ chat: "a" }, { chat: "a" }],
      shown: ["0", "1"].map((text) => ({ chat: "a", text })),
      log: [
        event("received", "@bot 0", 1, 900),
        event("received", "1", 1, 900),
        event("sent", "News", 9, 1200),
        event("sent", "0", 1, 1200),
        event("sent", "1", 1, 1200),
      ],
    },
  };
}

type Change = (history: History) => unknown;

function failuresAfter(change: Change): string[] {
  const history = soundHistory();
  change(history);
  return check(history).flatMap(({ name, violations }) => (violations.length > 0 ? name : []));
}

const find = (history: History, id: string) => history.log.findIndex((each) => each.id === id);
const unlog = (history: History, id: string) => history.log.splice(find(history, id), 1);
const replace = (history: History, id: string, by: LoggedEvent) => history.log.splice(find(history, id), 1, by);
const show = (history: History, text: string, person: number, at = 1100, by = "gate-1") =>
  history.shown.push({ text, person, at, by });
const swapFirstTwo = <Item>(items: Item[]) => items.unshift(...items.splice(1, 1));

/** Echo 1 is given up as unknown and echo 2 is shown, and only then does the call for echo 1 arrive. */
const arriveLateFrom = (gate: string) => (history: History) => {
  replace(history, "sent/1", event("failed", "1", 1, 11_000, "delivery_unknown"));
  history.shown.splice(1, 1);
  show(history, "2", 1, 11_500);
  show(history, "1", 1, 15_000, gate);
};

/** The first try at echo 4 is accepted after the second. */
const acceptFirstTry = (answer: "not_accepted" | "outcome_open") => (history: History) => {
  history.attempts[2] = { text: "4", answer };
  history.log.push(event("sent", "4", 3, 1300));
  show(history, "4", 3);
};

/** The call that the frozen gate held gets its outcome 16 s after the signal. */
function moveSlowly(history: History) {
  show(history, "2", 1, 1990);
  replace(history, "failed/2", event("failed", "2", 1, 18_000, "delivery_unknown"));
}

const outage = (target: string) => ({ kind: `${target}-kill`, target, from: 5000, to: 7000 });

function answer({ turns }: History, numbers: number[], madeAt: number, at = madeAt + 100, person = 11) {
  const text = answerText(numbers, madeAt);
  turns.shown.push({ person, text, at, by: "gate-1" });
  turns.log.push(event("sent", text, person, at + 100));
}

/** Takes an answer off the screen and out of the log. With an `error`, it is reported as failed instead. */
function loseAnswer({ turns }: History, text: string, error?: string) {
  turns.shown = turns.shown.filter((each) => each.text !== text);
  turns.log = turns.log.filter(({ message }) => message?.text !== text);
  if (error) turns.log.push(event("failed", text, 11, 1800, error));
}

/** Messages 2 and 3 get an answer each. Message 3 was confirmed at 30,050. */
function answerApart(history: History, madeAt: number, shownAt: number) {
  loseAnswer(history, LAST);
  answer(history, [2], madeAt, shownAt);
  answer(history, [3], 50_000);
}

const freeze = ({ faults }: History, target: string, from: number, to: number) =>
  faults.push({ kind: "freeze-short", target, from, to });

/** Five attempts at the last two messages run out of time. */
function failLastTurn(history: History) {
  loseAnswer(history, LAST);
  history.turns.reported.pop();
  for (let attempt = 1; attempt <= 5; attempt++)
    history.turns.reported.push(turn(attempt < 5 ? "expired" : "failed", [2, 3], 27_200 + attempt * 3000));
}

const BREACHES: Record<string, Record<string, Change>> = {
  "every inbound message is logged once": {
    missing: (h) => unlog(h, "received/1"),
    doubled: (h) => h.log.push(event("received", "3", 2, 950)),
    invented: (h) => h.log.push(event("received", "99", 9, 950)),
    "in another person's conversation": (h) => replace(h, "received/4", event("received", "4", 2, 900)),
    "in a second conversation": (h) => replace(h, "received/1", event("received", "1", 9, 900)),
  },
  "every accepted send is shown or reported failed": {
    "never ended": (h) => [unlog(h, "sent/3"), h.shown.splice(2, 1)],
    "accepted under two ids": (h) => h.attempts.push({ text: "3", answer: "accepted", detail: "msg_other" }),
    "scheduled, and never sent": (h) => [unlog(h, "sent/7"), h.shown.pop()],
    "logged as sent, and not shown": (h) => h.shown.shift(),
    "shown, and not logged": (h) => show(h, "4.3", 3, 1100, "gate-2"),
    "shown to another person": (h) => show(h, "2", 2),
    "failed for no reason": (h) => replace(h, "failed/2", event("failed", "2", 1, 1300, "channel_refused")),
  },
  "nothing is sent twice": {
    "shown twice": (h) => show(h, "3", 2),
    "a held turn's reply": (h) => show(h, "6", 4),
    "a scheduled send": (h) => show(h, "7", 5),
    "ended twice": (h) => h.log.push(event("sent", "3", 2, 1300)),
  },
  "every unknown outcome has a cause": {
    "no fault": (h) => h.faults.pop(),
    "only SIGTERM": (h) => h.faults.splice(0, 1, { kind: "term", target: "gate-1", from: 2000, to: 3000 }),
    "only another send's answer lost": (h) => Object.assign(h, { faults: [], spoilt: ["1"] }),
    "only a later fault": (h) => h.faults.splice(0, 1, { kind: "kill", target: "gate-1", from: 20_000, to: 21_000 }),
  },
  "each conversation keeps its order": {
    "in the log": (h) => swapFirstTwo(h.log),
    "at the webhook": (h) => swapFirstTwo(h.posts),
    "on the screen": (h) => swapFirstTwo(h.shown),
    "late from a gate that never froze": arriveLateFrom("gate-2"),
    "two late from one freeze": (h) => {
      arriveLateFrom("gate-1")(h);
      replace(h, "sent/0", event("failed", "0", 1, 11_000, "delivery_unknown"));
      h.shown.shift();
      show(h, "0", 1, 15_001);
    },
  },
  "the stream equals the log": {
    "a gap": (h) => Object.assign(h, { stream: h.log.toSpliced(2, 1) }),
    "a repeat": (h) => Object.assign(h, { stream: [...h.log, ...h.log.slice(-1)] }),
    "an early end": (h) => Object.assign(h, { stream: h.log.slice(0, -1) }),
    "other content": (h) => Object.assign(h, { stream: h.log.map((each) => ({ ...each, digest: "other" })) }),
  },
  "nothing refused as not_accepted is sent": { sent: acceptFirstTry("not_accepted") },
  "no delivery or reply is lost": {
    "a delivery": (h) => h.posts.pop(),
    "a reply": (h) => unlog(h, "failed/2"),
    "a held turn's reply": (h) => [unlog(h, "sent/6"), h.shown.splice(4, 1)],
  },
  "every HTTP send gets 202 or 503, and in the end 202": {
    "a 500": (h) => h.attempts.push({ text: "3", answer: "unexpected", detail: "500" }),
    "never accepted": (h) => h.attempts.pop(),
  },
  "a held turn keeps its conversation waiting": {
    "the next event before the ack": (h) => h.posts.splice(8, 1, post("6", 3990)),
    "the next event with no ack": (h) => h.acks.shift(),
    "again before the timeout": (h) => h.posts.splice(7, 1, post("5", 1500)),
    "an ack refused": (h) => h.acks.push({ text: "6", at: 4300, unexpected: "404" }),
  },
  "no scheduled send is early": { "by a millisecond": (h) => h.shown.splice(-1, 1) && show(h, "7", 5, 1099) },
  "the replicas answer every message": {
    "no answer": (h) => loseAnswer(h, LAST),
    "one of a burst left out": (h) => [loseAnswer(h, FIRST), answer(h, [1], 1500)],
    "an answer dropped as superseded, and not made again": (h) => loseAnswer(h, FIRST, "superseded"),
    "a turn that only expired": (h) => [loseAnswer(h, LAST), h.turns.reported.push(turn("expired", [2, 3], 40_000))],
    "a failed turn's messages left out of the next": (h) => {
      failLastTurn(h);
      freeze(h, "replica-1", 31_000, 35_000);
      h.turns.written.push({ person: 11, at: 60_000, confirmedAt: 60_050 });
      answer(h, [4], 61_000);
    },
    "answered to another person": (h) => [loseAnswer(h, LAST), answer(h, [2, 3], 31_000, 31_100, 12)],
    "an answer to what nobody wrote": (h) => answer(h, [99], 40_000),
  },
  "no message is answered twice": {
    "by two replicas": (h) => answer(h, [2, 3], 34_000),
    "by one answer shown twice": (h) => h.turns.shown.push({ person: 11, text: LAST, at: 31_150, by: "gate-2" }),
    "again with the next": (h) => [loseAnswer(h, LAST), answer(h, [1, 2, 3], 31_000)],
  },
  "no answer is stale": {
    "made a millisecond after the newer message was confirmed": (h) => answerApart(h, 30_051, 30_060),
    "overtaken while it was queued": (h) => answerApart(h, 29_500, 32_051),
    "with only the other gate frozen": (h) => [answerApart(h, 29_500, 35_000), freeze(h, "gate-2", 30_000, 34_900)],
    "with only the replica frozen": (h) => [answerApart(h, 29_500, 35_000), freeze(h, "replica-1", 30_000, 34_900)],
    "overtaken well before its gate froze": (h) => [
      answerApart(h, 29_500, 35_000),
      freeze(h, "gate-1", 33_000, 34_900),
    ],
    "sent long after its gate thawed": (h) => [answerApart(h, 29_500, 35_000), freeze(h, "gate-1", 30_000, 32_000)],
  },
  "every answer's outcome is reported truly": {
    "shown, and not logged": (h) => h.turns.log.pop(),
    "shown, and logged as dropped": (h) => h.turns.log.splice(-1, 1, event("failed", LAST, 11, 31_200, "superseded")),
    "logged as sent, and not shown": (h) => h.turns.log.push(event("sent", answerText([2], 29_800), 11, 29_900)),
    "unknown with no cause": (h) => loseAnswer(h, FIRST, "delivery_unknown"),
    "failed for no reason": (h) => h.turns.log.push(event("failed", answerText([2], 29_800), 11, 29_900, "expired")),
  },
  "every failed turn has a cause": {
    "no fault": failLastTurn,
    "only a fault of the other app's webhook": (h) => [
      failLastTurn(h),
      h.faults.push({ kind: "webhook-500", target: "webhook", from: 31_000, to: 35_000 }),
    ],
    "too few attempts": (h) => {
      failLastTurn(h);
      freeze(h, "replica-1", 31_000, 35_000);
      h.turns.reported.splice(2, 1);
    },
  },
  "Slack and Discord lose no message": {
    "a lost message": (h) => h.sockets.log.shift(),
    "a replayed message": (h) => h.sockets.log.push(event("received", "1", 1, 900)),
    "history after a live message": (h) => swapFirstTwo(h.sockets.log),
  },
  "Slack and Discord show each echo once": {
    "a doubled echo": (h) => h.sockets.shown.push({ chat: "a", text: "1" }),
    "echoes out of order": (h) => swapFirstTwo(h.sockets.shown),
    "an echo in another chat": (h) => h.sockets.shown.splice(1, 1, { chat: "b", text: "1" }),
    "a missing echo": (h) => h.sockets.shown.pop(),
    "no outcome": (h) => h.sockets.log.pop(),
    "an unknown outcome with no gate lost": (h) =>
      h.sockets.log.splice(4, 1, event("failed", "1", 1, 1200, "delivery_unknown")),
  },
  "a broadcast reaches each person once": {
    "a doubled message": (h) => h.broadcasts.shown.push(...h.broadcasts.shown),
    "a missing message": (h) => h.broadcasts.shown.pop(),
    "a forgotten recipient": (h) => h.broadcasts.listed.push({ person: 10, text: "More news" }),
    "a wrong count": (h) => h.broadcasts.counts.sent++,
  },
  "a lost worker's work moves within 15 s": {
    "a gate's": moveSlowly,
    "a bot never polled again": (h) => {
      h.polls.push({ bot: 1, by: "poller-1", at: 1000 });
      h.faults.push({ kind: "kill", target: "poller-1", from: 2000, to: 3000 });
    },
    "before Postgres went away": (h) => [
      moveSlowly(h),
      h.faults.push({ ...outage("postgres"), from: 17_500, to: 17_900 }),
    ],
    "with only Redis away meanwhile": (h) => [moveSlowly(h), h.faults.push(outage("redis"))],
  },
  "no process exits by itself": { exited: (h) => h.exits.push("gate-1 exited by itself (1)") },
};

test("a sound history passes every check", () => {
  expect(failuresAfter(() => {})).toEqual([]);
});

test("a send whose outcome was open may go out", () => {
  expect(failuresAfter(acceptFirstTry("outcome_open"))).toEqual([]);
});

test("a thawed gate may finish the one call that it was writing", () => {
  expect(failuresAfter(arriveLateFrom("gate-1"))).toEqual([]);
});

const EXCUSES: Record<string, Change> = {
  "an answer may cross a message while its call is in flight": (h) => answerApart(h, 29_500, 32_050),
  "a thawed gate may show an answer that it had found fresh before it froze": (h) => {
    answerApart(h, 29_500, 40_000);
    freeze(h, "gate-1", 30_000, 35_000);
    freeze(h, "gate-1", 35_010, 39_900);
  },
  "an answer may be shown after a message that the service did not have yet": (h) => {
    answerApart(h, 35_000, 35_100);
    h.turns.written[3] = { person: 11, at: 30_000, confirmedAt: 45_000 };
  },
  "an answer may be lost if it is reported as unknown": (h) => [
    loseAnswer(h, FIRST, "delivery_unknown"),
    h.spoilt.push(FIRST),
  ],
  "messages may go unanswered if their turn is reported as failed": (h) => [
    failLastTurn(h),
    freeze(h, "replica-1", 31_000, 35_000),
  ],
};

test.each(Object.entries(EXCUSES))("%s", (_, change) => {
  expect(failuresAfter(change)).toEqual([]);
});

test("every check has a breach below", () => {
  expect(Object.keys(BREACHES)).toEqual(check(soundHistory()).map(({ name }) => name));
});

for (const [name, breaches] of Object.entries(BREACHES)) {
  test.each(Object.entries(breaches))(`"${name}" fails alone for: %s`, (_, change) => {
    expect(failuresAfter(change)).toEqual([name]);
  });
}

test("the 15 s start again when Postgres is back", () => {
  const history = soundHistory();
  moveSlowly(history);
  history.faults.push(outage("postgres"));
  expect(recoveries(viewsOf(history))).toMatchObject([{ ms: 16_000, clearMs: 11_000 }]);
});

test("the 15 s start again when one of two lost workers is back", () => {
  const history = soundHistory();
  moveSlowly(history);
  history.faults.push({ kind: "freeze-short", target: "gate-2", from: 4000, to: 9000 });
  expect(recoveries(viewsOf(history))).toMatchObject([{ ms: 16_000, clearMs: 9000 }]);
});
