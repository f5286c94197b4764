import { type History, isOutcome, numberOf } from "../history.ts";
import { recoveries } from "./recovery.ts";
import { numberedOf } from "./sockets.ts";
import { answersOf, crossings } from "./turns.ts";
import { caughtByFreeze, causeOf, groupBy, messagesOf, viewsOf } from "./views.ts";

function tally<Item>(items: Item[], keyOf: (item: Item) => string): string {
  const counts = [...groupBy(items, keyOf)].map(([key, { length }]) => `${key} ${length}`);
  return counts.sort().join(", ") || "none";
}

function spread(times: number[]): string {
  const sorted = times.map((ms) => ms / 1000).sort((a, b) => a - b);
  const [median, longest] = [sorted[Math.floor(sorted.length / 2)], sorted.at(-1)];
  if (median === undefined || longest === undefined) return "none";
  return `median ${median.toFixed(1)} s, longest ${longest.toFixed(1)} s (${sorted.length})`;
}

function ofTurns({ turns, faults }: History): string[] {
  const struck = faults.filter(({ target }) => target.startsWith("replica"));
  const outcomes = messagesOf(turns.log).filter(isOutcome);
  const waits = answersOf(turns).map(({ numbers, at }) => at - (turns.written[Math.max(...numbers)]?.at ?? at));
  return [
    `Messages to the replicas: ${turns.written.length}`,
    `  faults of a replica: ${struck.length}, of which ${struck.filter(({ inTurn }) => inTurn).length} struck in a turn`,
    `  turns: ${tally(turns.reported, ({ status }) => status)}`,
    `  answers: ${tally(outcomes, ({ error }) => error ?? "sent")}`,
    `  from a person's last message to the answer: ${spread(waits)}`,
    `  answers shown after a newer message was confirmed, by how long: ${spread(crossings(turns).map(({ at, newerAt }) => at - newerAt))}`,
  ];
}

/** What a run came to, as lines to print. */
export function figures(history: History): string[] {
  const views = viewsOf(history);
  const { written, faults, attempts, outcomes, unknowns, posts, postsOf, shownOf, outcomesOf, log } = views;
  const unknownButShown = unknowns.filter(({ text }) => shownOf.has(text));
  const open = attempts.filter(({ text, answer }) => answer === "outcome_open" && isUnkeyed(text));
  const refused = attempts.filter(({ text, answer }) => answer === "not_accepted" && isUnkeyed(text));
  const wentOn = (sends: typeof attempts) => sends.filter(({ text }) => outcomesOf.has(text)).length;

  function isUnkeyed(text: string) {
    return written[numberOf(text)]?.route === "unkeyed";
  }

  return [
    `Faults: ${faults.length} (${tally(faults, ({ kind }) => kind)})`,
    `Inbound messages: ${written.length} (answered by ${tally(written, ({ route }) => route)})`,
    `Events: ${log.length}`,
    `Webhook posts: ${posts.length}, of which ${posts.length - postsOf.size} repeats`,
    `Held turns: ${views.acksOf.size}, ended by ${views.acks.length} acks`,
    `HTTP sends: ${tally(attempts, ({ answer }) => answer)}`,
    `  with no key: ${wentOn(refused)} of ${refused.length} not_accepted went on, ${wentOn(open)} of ${open.length} outcome_open`,
    `Outcomes: ${tally(outcomes, ({ error }) => error ?? "sent")}`,
    `  unknown by cause: ${tally(unknowns, (unknown) => causeOf(views, unknown) ?? "none")}`,
    `  of the unknown, ${unknownButShown.length} were shown, ${caughtByFreeze(views).size} of them late by a thawed gate`,
    ...ofTurns(history),
    `Recipients of broadcasts: ${history.broadcasts.listed.length} (${JSON.stringify(history.broadcasts.counts)})`,
    `Messages on Slack and Discord: ${history.sockets.written.length} (echoes: ${tally(numberedOf(history.sockets).filter(isOutcome), ({ error }) => error ?? "sent")})`,
    "Recovery:",
    ...[...groupBy(recoveries(views), ({ of }) => of)]
      .map(([of, times]) => {
        const clear = times.flatMap(({ clearMs }) => clearMs ?? []);
        return `  ${of}: ${spread(times.map(({ ms }) => ms))}${clear.length > 0 ? `; once it could: ${spread(clear)}` : ""}`;
      })
      .sort(),
  ];
}
