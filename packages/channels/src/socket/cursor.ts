import { MINUTE } from "@switchboard/shared/contract/limits";

/** A vendor's clock, a late event and a socket that has just died all fit within this. */
const MARGIN_MS = 2 * MINUTE;
const REMEMBERED = 200;

/** How far a socket's sender is read. */
export interface Cursor {
  /** All that was written before this time is stored. */
  since: number;
  /** The latest events. They are read again after a gap, and must not bring back what was erased or left out. */
  seen: string[];
  /** Catching up was not finished. */
  behind?: boolean;
  /** What the vendor needs to go on with the same stream of events. */
  session?: unknown;
  /** Counts the commits, so that each changes the cursor. */
  turn: number;
}

export const readCursor = (stored: string | null): Cursor =>
  stored ? JSON.parse(stored) : { since: Date.now(), seen: [], turn: 0 };

export const cursorFromNow = () => JSON.stringify(readCursor(null));

/** `heardAt` is when the last of these events came, if nothing before it is missing. */
export function advance(cursor: Cursor, keys: string[], heardAt: number | undefined): Cursor {
  const since = Math.max(cursor.since, (heardAt ?? 0) - MARGIN_MS);
  return {
    ...cursor,
    since,
    seen: [...cursor.seen, ...keys].slice(-REMEMBERED),
    behind: heardAt === undefined || undefined,
    turn: cursor.turn + 1,
  };
}

export function skipUntil(stored: string, time: number): string {
  const cursor = readCursor(stored);
  return JSON.stringify({ ...cursor, since: Math.max(cursor.since, time), session: undefined });
}
