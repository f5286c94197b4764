import type { Fault } from "../history.ts";
import { groupBy, type Views } from "./views.ts";

/** A call made just before a signal may reach the mock just after it. */
const IN_FLIGHT_MS = 100;
/** Work is taken to be held if it was begun at most this long before the fault. */
const HELD_MS = 1000;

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
  ms: number;
  /** Whether another fault stood in the way meanwhile. */
  isHindered: boolean;
}

function isHindered({ faults }: Views, fault: Fault, until: number, by: (other: Fault) => boolean): boolean {
  return faults.some((other) => other !== fault && other.from < until && other.to > fault.from && by(other));
}

function ofWorker(views: Views, fault: Fault): Recovery[] {
  const role = roleOf(fault.target);
  const moved = Math.max(...movedAt(views, fault).map((at) => at ?? 0));
  // What moved at once was not held.
  if (moved < fault.from + HELD_MS) return [];
  const needed = ["postgres", role, role === "dispatcher" ? "webhook" : "telegram"];
  const hindered = isHindered(views, fault, moved, ({ target }) => needed.includes(roleOf(target)));
  return [{ of: `work of a dead or frozen ${role} moved`, ms: moved - fault.from, isHindered: hindered }];
}

/** Until a send that was accepted after the server's return is logged as sent. */
function ofServer(views: Views, fault: Fault): Recovery[] {
  const first = views.outcomes.find(({ type, createdAt }) => type === "message.sent" && createdAt >= fault.to);
  if (!first) return [];
  const hindered = isHindered(views, { ...fault, from: fault.to }, first.at, ({ target }) =>
    ["postgres", "redis", "telegram", "gate"].includes(roleOf(target)),
  );
  return [{ of: `traffic flowed after ${fault.target} was back`, ms: first.at - fault.to, isHindered: hindered }];
}

export function recoveries(views: Views): Recovery[] {
  return views.faults.flatMap((fault) => {
    if (fault.kind === "kill" || fault.kind === "freeze-long") return ofWorker(views, fault);
    return fault.target === "postgres" || fault.target === "redis" ? ofServer(views, fault) : [];
  });
}
