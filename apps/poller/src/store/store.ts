import type { Inbound } from "@switchboard/channels/channel";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { type SendItem, sendLane } from "@switchboard/shared/lanes/names";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { toContact, toEventConversation } from "@switchboard/shared/store/conversations";
import { type Queryable, rows } from "@switchboard/shared/store/database";
import { insertMessages, type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { uniqueBy } from "@switchboard/shared/util/collections";
import type { Lease } from "../leases.ts";
import type { Arrival } from "./arrival.ts";
import { meetParties, type Party, type Routed } from "./parties.ts";
import { routeSandbox } from "./sandbox.ts";

/** What one poll brought, and the cursors before and after it. */
export interface Batch {
  lease: Lease;
  from: string | null;
  to: string | null;
  inbound: Inbound[];
  receivedAt: number;
}

/** Commits batches with their cursors. Gives, for each, whether its lease still held. */
export async function storeBatches(tx: Transaction, batches: Batch[]): Promise<boolean[]> {
  const held = await moveCursors(tx.sql, batches);
  const arrivals = batches
    .filter(({ lease }) => held.has(lease.sender_id))
    .flatMap(({ lease, inbound: all, receivedAt }) => {
      const scope = lease.app_id ? { app_id: lease.app_id, livemode: true } : undefined;
      return all.map((inbound): Arrival => ({ lease, inbound, receivedAt, scope }));
    });
  await routeSandbox(
    tx.sql,
    arrivals.filter(({ lease }) => lease.app_id === null),
  );
  const parties = await meetParties(
    tx,
    arrivals.filter((arrival): arrival is Routed => arrival.scope !== undefined),
  );
  const { messages, events } = transcribe(parties, await knownMessages(tx.sql, parties), tx.now);

  await Promise.all([queueNotices(tx, arrivals, parties), insertMessages(tx.sql, messages)]);
  await append(tx, events);
  return batches.map(({ lease }) => held.has(lease.sender_id));
}

/** Matching the old cursor too makes a batch harmless to repeat after a commit whose answer was lost. */
async function moveCursors(sql: Queryable, batches: Batch[]): Promise<Set<Id<"snd">>> {
  const moves = batches
    .map(({ lease: { sender_id, token }, from, to }) => ({ sender_id, token, old: from, new: to }))
    .sort((a, b) => (a.sender_id < b.sender_id ? -1 : 1));
  const moved = await sql<{ sender_id: Id<"snd"> }[]>`
    update feeds f set cursor = m.new
    from json_to_recordset(${rows(sql, moves)}) m(sender_id text, token text, old text, new text)
    where f.sender_id = any(array[m.sender_id]) and f.token = m.token and f.cursor is not distinct from m.old
    returning f.sender_id`;
  return new Set(moved.map(({ sender_id }) => sender_id));
}

const channelKey = ({ conversation }: Party, channelMessageId: string) => `${conversation.id}/${channelMessageId}`;

/** Stored messages that the arrivals repeat or quote, by `channelKey`. */
async function knownMessages(sql: Queryable, parties: Map<Arrival, Party>): Promise<Map<string, Id<"msg">>> {
  const keys = [...parties].flatMap(([{ inbound }, party]) => {
    const ids = inbound.kind === "message" ? [inbound.channelMessageId, inbound.replyTo] : [];
    return ids.flatMap((id) => (id === undefined ? [] : channelKey(party, id)));
  });
  if (keys.length === 0) return new Map();
  const found = await sql<{ key: string; id: Id<"msg"> }[]>`
    select conversation_id || '/' || channel_message_id as key, id from messages
    where conversation_id || '/' || channel_message_id = any(${keys}::text[]) and channel_message_id is not null`;
  return new Map(found.map(({ key, id }) => [key, id]));
}

function transcribe(parties: Map<Arrival, Party>, known: Map<string, Id<"msg">>, now: number) {
  const messages: MessageRow[] = [];
  const events: EventDraft[] = [];
  const created_at = new Date(now);
  for (const [{ inbound, receivedAt, joins, notice }, party] of parties) {
    if (inbound.kind !== "message" || known.has(channelKey(party, inbound.channelMessageId))) continue;
    const { conversation, contact, first } = party;
    const where = toEventConversation(conversation);
    if (joins || first) {
      const data = { contact: toContact(contact), via: joins ? "join" : "message" } as const;
      events.push({ scope: conversation, conversation: where, receivedAt, type: "conversation.started", data });
    }
    if (notice) continue;

    const message: MessageRow = {
      id: newId("msg", now),
      app_id: conversation.app_id,
      livemode: conversation.livemode,
      conversation_id: conversation.id,
      direction: "in",
      status: "received",
      content: inbound.content,
      channel_message_id: inbound.channelMessageId,
      reply_to: inbound.replyTo ? known.get(channelKey(party, inbound.replyTo)) : undefined,
      created_at,
      updated_at: created_at,
    };
    known.set(channelKey(party, inbound.channelMessageId), message.id);
    messages.push(message);
    events.push({
      scope: conversation,
      conversation: where,
      receivedAt,
      type: "message.received",
      data: { message: toMessage(message) },
    });
  }
  return { messages, events };
}

/** A notice shares its conversation's lane, so a join is confirmed before the agent's greeting. */
function queueNotices(tx: Transaction, arrivals: Arrival[], parties: Map<Arrival, Party>): Promise<void> {
  const entries = arrivals.flatMap((arrival) => {
    if (!arrival.notice) return [];
    const { sender_id: sender } = arrival.lease;
    const { recipient } = arrival.inbound.person;
    const conversation = parties.get(arrival)?.conversation;
    const lane = sendLane(conversation?.app_id ?? "", sender, conversation?.id ?? recipient);
    return { lane, item: { sender, notice: { recipient, text: arrival.notice } } satisfies SendItem };
  });
  return enqueue(
    tx,
    uniqueBy(entries, ({ lane, item }) => `${lane.name}/${item.notice.text}`),
  );
}
