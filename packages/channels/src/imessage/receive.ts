import type { Poll, Received, Trouble } from "../channel.ts";
import { type Cursor, relocate, seed } from "./cursor.ts";
import { toTrouble } from "./failures.ts";
import { fetchChanged, fetchNew } from "./fetch-rows.ts";
import { readTyping } from "./hooks.ts";
import { Reading } from "./reading.ts";
import type { Answer, Relay } from "./relay.ts";

const REST_MS = 1000;

export async function receive(relay: Relay, poll: Poll): Promise<Received | Trouble> {
  if (poll.cursor === null) return moveTo(await seed(relay));
  const cursor: Cursor = JSON.parse(poll.cursor);
  const { last } = cursor;

  const fresh = await fetchNew(relay, cursor);
  if (fresh.kind !== "ok") return toTrouble(fresh);
  const { data: rows, more } = fresh;
  const anchor = rows.find((row) => row.originalROWID === last.id);
  if (last.guid && anchor?.guid !== last.guid) return moveTo(await relocate(relay, cursor, anchor !== undefined));
  const changed = await fetchChanged(relay, cursor);
  if (changed.kind !== "ok") return toTrouble(changed);

  const reading = new Reading(cursor, poll.now);
  const added = rows.filter((row) => row.originalROWID > last.id);
  reading.read(changed.data, added);
  const { receipts, ignored, unreadable } = reading;
  const typing = readTyping(poll.pushed);
  return {
    kind: "received",
    inbound: [...typing, ...reading.inbound],
    receipts,
    cursor: JSON.stringify({ ...reading.cursor, turn: cursor.turn + Math.sign(typing.length) }),
    restMs: more && added.length > 0 ? 0 : REST_MS,
    ignored,
    unreadable: unreadable + fresh.unreadable,
  };
}

function moveTo(answer: Answer<Cursor>): Received | Trouble {
  if (answer.kind !== "ok") return toTrouble(answer);
  return { kind: "received", inbound: [], cursor: JSON.stringify(answer.data), restMs: 0, ignored: 0, unreadable: 0 };
}
