import type { ChannelFailure, Poll, Received } from "../channel.ts";
import { type Cursor, relocate, seed } from "./cursor.ts";
import { toFailure } from "./failures.ts";
import { fetchChanged, fetchNew } from "./fetch-rows.ts";
import { readTyping } from "./hooks.ts";
import { Reading } from "./reading.ts";
import type { Answer, Relay } from "./relay.ts";
import type { Rosters } from "./rosters.ts";
import { highestIdOf, toRow } from "./rows.ts";

const REST_MS = 1000;

export async function receive(relay: Relay, poll: Poll, readRosters: Rosters): Promise<Received | ChannelFailure> {
  if (poll.cursor === null) return moveTo(await seed(relay));
  const cursor: Cursor = JSON.parse(poll.cursor);
  const { last } = cursor;

  const fresh = await fetchNew(relay, cursor);
  if (fresh.kind !== "ok") return toFailure(fresh);
  const { data: rows, more } = fresh;
  const anchor = rows.find((row) => row.originalROWID === last.id);
  if (last.guid && anchor?.guid !== last.guid) return moveTo(await relocate(relay, cursor, anchor !== undefined));
  const changed = await fetchChanged(relay, cursor);
  if (changed.kind !== "ok") return toFailure(changed);

  const reading = new Reading(cursor, poll.now);
  const added = rows.filter((row) => row.originalROWID > last.id);
  reading.read(changed.data, added);
  const { receipts, ignored } = reading;
  const unread = [...fresh.unreadable, ...reading.unreadable].map((row) => JSON.stringify(row));
  const typing = readTyping(poll.pushed);
  const next = { ...reading.cursor, turn: cursor.turn + Math.sign(typing.length) };
  // Rows that cannot be read are set aside, and a whole page of them must not hide those behind it.
  const passed = added.length === 0 && fresh.end ? fresh.end - 1 : highestIdOf(fresh.unreadable);
  if (passed > next.last.id) next.last = { id: passed, date: next.last.date };
  return {
    kind: "received",
    inbound: [...typing, ...reading.inbound, ...(await readRosters(relay, reading.groups, poll.now))],
    receipts,
    cursor: JSON.stringify(next),
    restMs: more && next.last.id > last.id ? 0 : REST_MS,
    ignored,
    unreadable: unread.length,
    ...(unread.length > 0 && { unread }),
  };
}

export function reread(update: string, now: number): Received {
  const row = toRow(JSON.parse(update));
  // As a row that has been awaited for long, so that it is read as it is.
  const open: Cursor["open"] = row ? [[row.originalROWID, 0]] : [];
  const watched = { recent: [], undelivered: [], unread: [], editable: [] };
  const reading = new Reading({ last: { id: 0, date: 0 }, floor: 0, turn: 0, open, ...watched }, now);
  reading.read(row ? [row] : [], []);
  const { inbound, receipts, ignored, unreadable } = reading;
  return { kind: "received", inbound, receipts, cursor: null, ignored, unreadable: row ? unreadable.length : 1 };
}

function moveTo(answer: Answer<Cursor>): Received | ChannelFailure {
  if (answer.kind !== "ok") return toFailure(answer);
  return { kind: "received", inbound: [], cursor: JSON.stringify(answer.data), restMs: 0, ignored: 0, unreadable: 0 };
}
