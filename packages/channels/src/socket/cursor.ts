import { MINUTE } from "@switchboard/shared/contract/limits";

/** A vendor's clock, a late event and a socket that has just died all fit within this. */
const MARGIN_MS = 2 * MINUTE;
const REMEMBERED = 200;

/** Where and when a message was written, by the vendor's clock. */
export type Position = [chat: string, time: number];
/** An event's key, and its position if history has it too. */
export type Seen = [key: string] | [key: string, ...Position];

/** How far a socket's sender is read. */
export interface Cursor {
  /** All that was written before this time is stored. */
  since: number;
  /** The latest events. They are read again after a gap, and must not bring back what was erased or left out. */
  seen: Seen[];
  /** For each chat, the time of its last message that has dropped out of `seen`, while that is after `since`. */
  floors?: Record<string, number>;
  /** Catching up was not finished. */
  behind?: boolean;
  /** The vendor has asked for no call before this time. It is stored, so that a poller that starts again waits too. */
  quietUntil?: number;
  /** What the vendor needs to go on with the same stream of events. */
  session?: unknown;
  /** Counts the commits, so that each changes the cursor. */
  turn: number;
}

export const readCursor = (stored: string | null): Cursor =>
  stored ? JSON.parse(stored) : { since: Date.now(), seen: [], turn: 0 };

export const cursorFromNow = () => JSON.stringify(readCursor(null));

/** `heardAt` is when the last of these events came, if nothing before it is missing. */
export function advance(cursor: Cursor, events: Seen[], heardAt: number | undefined): Cursor {
  const since = Math.max(cursor.since, (heardAt ?? 0) - MARGIN_MS);
  const all = [...cursor.seen, ...events];
  const floors = new Map(Object.entries(cursor.floors ?? {}));
  for (const [, chat, time] of all.slice(0, -REMEMBERED))
    if (chat && time) floors.set(chat, Math.max(time, floors.get(chat) ?? 0));
  return {
    ...cursor,
    since,
    seen: all.slice(-REMEMBERED),
    floors: Object.fromEntries([...floors].filter(([, time]) => time > since)),
    behind: heardAt === undefined || undefined,
    turn: cursor.turn + 1,
  };
}

/** Whether a message from history is older than the events that are remembered one by one, and so was read before. */
export const isBelowFloor = ({ floors }: Cursor, position: Position | undefined) =>
  position !== undefined && position[1] <= (floors?.[position[0]] ?? 0);

export function skipUntil(stored: string, time: number): string {
  const cursor = readCursor(stored);
  return JSON.stringify({ ...cursor, since: Math.max(cursor.since, time), session: undefined });
}
