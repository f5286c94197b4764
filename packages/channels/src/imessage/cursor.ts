import { HOUR, MINUTE } from "@switchboard/shared/contract/limits";
import { queryRows } from "./query.ts";
import type { Answer, Relay } from "./relay.ts";
import type { Row } from "./rows.ts";

/** All that is remembered of a line between polls. The numbers in the lists are row ids. */
export interface Cursor {
  /** The highest row seen. Its guid tells whether this is still the same Mac's database. */
  last: { id: number; guid?: string; date: number };
  /** What was written before this is history, even if iCloud adds it as a new row. */
  floor: number;
  /** Rows below `last` that are still to be read, and since when: not seen yet, or waiting for attachments. */
  open: [id: number, since: number][];
  /** Rows just read as text, and when, in case attachments follow of which they gave no sign. */
  recent: [id: number, since: number][];
  /** Our rows, by the receipt that they wait for. */
  undelivered: number[];
  unread: number[];
  /** The guids of our latest rows in groups. A reply to one can come before the gate has recorded that guid. */
  spoken?: string[];
  /** People's rows that may yet be edited, and the date of the last edit read. */
  editable: [id: number, editedAt: number][];
  /** Counts the commits that change nothing else. */
  turn: number;
}

/** How many of the newest rows each list keeps. */
export const WATCHED = { undelivered: 200, unread: 500, editable: 200, spoken: 50 };

/** If the row is deleted, all before its date becomes history. So a date in the future would leave the line deaf. */
const anchorOf = (row: Row) => ({ id: row.originalROWID, guid: row.guid, date: Math.min(row.dateCreated, Date.now()) });

export function highest(rows: Row[]): Cursor["last"] | undefined {
  const [row] = rows.toSorted((a, b) => b.originalROWID - a.originalROWID);
  return row && anchorOf(row);
}

/** A cursor that is past everything that the Mac holds now. */
export async function seed(relay: Relay): Promise<Answer<Cursor>> {
  const newest = await queryRows(relay, { sort: "DESC", limit: 100 });
  if (newest.kind !== "ok") return newest;
  const last = highest(newest.data) ?? { id: 0, date: Date.now() - HOUR };
  // A message on its way now may be dated a little before the newest.
  const floor = Math.min(newest.data[0]?.dateCreated ?? last.date, Date.now()) - MINUTE;
  return {
    kind: "ok",
    data: { last, floor, open: [], recent: [], undelivered: [], unread: [], editable: [], turn: 0 },
  };
}

/** Finds the place again by date, when the last row was deleted or the row ids are those of another database. */
export async function relocate(relay: Relay, cursor: Cursor, isOtherDatabase: boolean): Promise<Answer<Cursor>> {
  const { date } = cursor.last;
  // In this order, so that a row which comes between the two is not skipped.
  const fresh = await seed(relay);
  if (fresh.kind !== "ok") return fresh;
  const later = await queryRows(relay, { after: date + 1, limit: 200 });
  if (later.kind !== "ok") return later;

  const ids = later.data.map((row) => row.originalROWID - 1);
  const id = Math.min(fresh.data.last.id, ...ids, isOtherDatabase ? Infinity : cursor.last.id);
  const last = { id, date, guid: id === fresh.data.last.id ? fresh.data.last.guid : undefined };
  const kept = isOtherDatabase ? fresh.data : cursor;
  return { kind: "ok", data: { ...kept, last, floor: Math.max(cursor.floor, date + 1), turn: cursor.turn + 1 } };
}

export function skipUntil(stored: string, time: number): string {
  const cursor: Cursor = JSON.parse(stored);
  return JSON.stringify({ ...cursor, floor: Math.max(cursor.floor, time) });
}
