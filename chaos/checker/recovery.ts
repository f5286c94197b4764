import { type Fault, numberOf } from "../history.ts";
import { groupBy, type Views } from "./views.ts";

/** A call made just before a signal may reach the mock just after it. */
const IN_FLIGHT_MS = 100;
/** Work is taken to be held if it was begun at most this long before the fault. */
const HELD_MS = 1000;
const LEASE_MS = 9000;
const NEVER = Number.POSITIVE_INFINITY;

const roleOf = (target: string) => target.replace(/-\d+$/, "");
const justBefore = ({ from }: Fault, at: number) => at > from - HELD_MS && at < from + IN_FLIGHT_MS;

/** When each piece of work moved that the process was seen to hold as it died or froze. */
function movedAt({ written, shown, outcomesOf, posts, postsOf, polls }: Views, fault: Fault): number[] {
  const after = fault.from + IN_FLIGHT_MS;
  switch (roleOf(fault.target)) {
    case "gate":
      return shown
        .filter(({ by, at }) => by === fault.target && justBefore(fault, at))
        .map(({ text }) => outcomesOf.get(text)?.[0]?.at ?? NEVER);
    case "dispatcher":
      // A post does not say who made it, but one that got a 200 comes again only if its dispatcher was lost.
      return posts
        .filter(({ text }) => written[numberOf(text)]?.route !== "held")
        .filter(({ answered, at }) => answered && justBefore(fault, at))
        .map(({ text }) => postsOf.get(text)?.find(({ at }) => at > after)?.at ?? 0);
    case "poller":
      return [...groupBy(polls, ({ bot }) => bot).values()]
        .filter((ofBot) => ofBot.findLast(({ at }) => at < after)?.by === fault.target)
        .map((ofBot) => ofBot.find(({ at }) => at >= after)?.at ?? NEVER);
    default:
      return [];
  }
}

export interface Recovery {
  of: string;
  fault: Fault;
  /** From the fault, or from a server's return. */
  ms: number;
  /** For a worker: the longest stretch in which nothing stood in the way of the move. */
  clearMs?: number;
}

type Stretch = Pick<Fault, "from" | "to">;

/** The stretches in which other faults kept the work of this one from moving. */
function blockers({ faults }: Views, fault: Fault): Stretch[] {
  const role = roleOf(fault.target);
  const ofRole = faults.filter(({ target }) => roleOf(target) === role);
  const bothDown = ofRole.flatMap((one) =>
    ofRole
      .filter((other) => other.target !== one.target && other.from <= one.from && one.from < other.to)
      .map((other) => ({ from: one.from, to: Math.min(one.to, other.to) })),
  );
  // The worker that took over may have been lost in its turn.
  const lostAgain = ofRole
    .filter(({ kind, from }) => kind !== "term" && from > fault.from + LEASE_MS)
    .map(({ from }) => ({ from, to: from }));
  const outages = faults.filter(
    ({ kind, target }) =>
      // Leases live in Postgres, and nobody is taken for dead until a whole lease after it is back.
      target === "postgres" ||
      (role === "poller" && kind === "telegram-refuse") ||
      (role === "dispatcher" && target === "webhook"),
  );
  return [...bothDown, ...lostAgain, ...outages];
}

function longestClear(blocked: Stretch[], { from, to }: Stretch): number {
  let longest = 0;
  let clearFrom = from;
  for (const stretch of blocked.filter((each) => each.from < to).sort((a, b) => a.from - b.from)) {
    longest = Math.max(longest, stretch.from - clearFrom);
    clearFrom = Math.max(clearFrom, stretch.to);
  }
  return Math.max(longest, to - clearFrom);
}

function ofWorker(views: Views, fault: Fault): Recovery[] {
  const moved = Math.max(...movedAt(views, fault));
  // What moved at once was not held.
  if (moved < fault.from + HELD_MS) return [];
  const clearMs = longestClear(blockers(views, fault), { from: fault.from, to: moved });
  return [{ of: `work of a dead or frozen ${roleOf(fault.target)} moved`, fault, ms: moved - fault.from, clearMs }];
}

/** Until a send that was accepted after the server's return is logged as sent. */
function ofServer(views: Views, fault: Fault): Recovery[] {
  const first = views.outcomes.find(({ type, createdAt }) => type === "message.sent" && createdAt >= fault.to);
  return first ? [{ of: `traffic flowed after ${fault.target} was back`, fault, ms: first.at - fault.to }] : [];
}

export function recoveries(views: Views): Recovery[] {
  return views.faults.flatMap((fault) => {
    if (fault.kind === "kill" || fault.kind === "freeze-long") return ofWorker(views, fault);
    return fault.target === "postgres" || fault.target === "redis" ? ofServer(views, fault) : [];
  });
}
