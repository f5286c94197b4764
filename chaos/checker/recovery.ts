import type { Fault } from "../history.ts";
import { groupBy, type Views } from "./views.ts";

/** A call made just before a signal may reach the mock just after it. */
const IN_FLIGHT_MS = 100;
/** Work is taken to be held if it was begun at most this long before the fault. */
const HELD_MS = 1000;
const LEASE_MS = 9000;

const roleOf = (target: string) => target.replace(/-\d+$/, "");
const justBefore = ({ from }: Fault, at: number) => at > from - HELD_MS && at < from + IN_FLIGHT_MS;

/** When each piece of work moved that the process was seen to hold as it died or froze. */
function movedAt({ shown, outcomesOf, posts, postsOf, polls }: Views, fault: Fault): (number | undefined)[] {
  const after = fault.from + IN_FLIGHT_MS;
  switch (roleOf(fault.target)) {
    case "gate":
      return shown
        .filter(({ by, at }) => by === fault.target && justBefore(fault, at))
        .map(({ text }) => outcomesOf.get(text)?.[0]?.at);
    case "dispatcher":
      // A post does not say who made it, but one that was answered comes again only if its dispatcher was lost.
      return posts
        .filter(({ answered, at }) => answered && justBefore(fault, at))
        .map(({ text }) => postsOf.get(text)?.find(({ at }) => at > after)?.at);
    case "poller":
      return [...groupBy(polls, ({ bot }) => bot).values()]
        .filter((ofBot) => ofBot.findLast(({ at }) => at < after)?.by === fault.target)
        .map((ofBot) => ofBot.find(({ at }) => at >= after)?.at);
    default:
      return [];
  }
}

export interface Recovery {
  of: string;
  fault: Fault;
  /** From the fault, or from a server's return. */
  ms: number;
  /** For a worker: from when nothing stood in the way of the move any more. */
  clearMs?: number;
}

/** Until when another fault kept the work of this one from moving, if it did. */
function blocksUntil(fault: Fault, other: Fault): number | undefined {
  const role = roleOf(fault.target);
  // Leases live in Postgres, and nobody is taken for dead until a whole lease after it is back.
  if (other.target === "postgres") return other.to;
  if (role === "poller" && other.kind === "telegram-refuse") return other.to;
  if (role === "dispatcher" && other.target === "webhook") return other.to;
  if (roleOf(other.target) !== role) return undefined;
  // The worker that took over may have been lost in its turn.
  if (other.from > fault.from + LEASE_MS) return other.from;
  return other.from < fault.to ? Math.min(other.to, fault.to) : undefined;
}

function ofWorker(views: Views, fault: Fault): Recovery[] {
  const moved = Math.max(...movedAt(views, fault).map((at) => at ?? 0));
  // What moved at once was not held.
  if (moved < fault.from + HELD_MS) return [];
  const meanwhile = views.faults.filter((other) => other !== fault && other.from < moved);
  const clearFrom = Math.max(fault.from, ...meanwhile.map((other) => blocksUntil(fault, other) ?? 0));
  const of = `work of a dead or frozen ${roleOf(fault.target)} moved`;
  return [{ of, fault, ms: moved - fault.from, clearMs: Math.max(moved - clearFrom, 0) }];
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
