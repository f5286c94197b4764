// People write in bursts. These rules say when one is over and how much it may hold, for claims and webhooks alike.
import { iso } from "@switchboard/shared/runtime/clock";
import type { Queryable } from "@switchboard/shared/store/database";

/** Someone who never pauses is still heard after this many windows. */
const MAX_WINDOWS = 5;

export function burstEndsAt(firstAt: number, lastAt: number, windowMs: number): number {
  return Math.min(lastAt + windowMs, firstAt + MAX_WINDOWS * windowMs);
}

/** When a row of `turn_states` can be claimed: `burstEndsAt`, or the end of its lease or delay if that is later. */
export const claimableAt = (sql: Queryable, windowMs: number) => sql`greatest(available_at, least(
  heard_at + ${windowMs}::int * interval '1 ms', burst_since + ${MAX_WINDOWS * windowMs}::int * interval '1 ms'))`;

export const isClaimable = (sql: Queryable, windowMs: number, now: number) =>
  sql`${claimableAt(sql, windowMs)} <= ${iso(now)}::timestamptz`;

export interface SizeLimit {
  messages: number;
  bytes: number;
}

export const BURST_LIMIT: SizeLimit = { messages: 50, bytes: 256 * 1024 };
/** A turn can hold several bursts, since an interrupted one is carried over. */
export const TURN_LIMIT: SizeLimit = { messages: 500, bytes: 1024 * 1024 };

/** As many of the first items as fit, and always at least one. */
export function takeWithin<T extends { bytes: number }>(items: T[], limit: SizeLimit): T[] {
  let bytes = 0;
  return items.slice(0, limit.messages).filter((item, index) => {
    bytes += item.bytes;
    return index === 0 || bytes <= limit.bytes;
  });
}
