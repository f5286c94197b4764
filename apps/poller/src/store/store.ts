import type { Inbound } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { inboundLane, type SendItem, sendLane } from "@switchboard/shared/lanes/names";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { type ConversationIdentity, toContact, toEventConversation } from "@switchboard/shared/store/conversations";
import { type Queryable, rows } from "@switchboard/shared/store/database";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { uniqueBy } from "@switchboard/shared/util/collections";
import { isFetched, type Waiting } from "../downloads/handler.ts";
import type { Lease } from "../leases.ts";
import type { Arrival } from "./arrival.ts";
import { type Entry, storeEntries } from "./entries.ts";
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
  const { ready, waiting } = await sortOut(tx.sql, parties);
  const items = waiting.map((item) => ({ lane: laneOf(item.conversation), item }));
  await enqueue(tx, [...noticeItems(arrivals, parties), ...items]);

  const stored = await storeEntries(tx, [...ready.values()]);
  const eventsOf = new Map([...ready.keys()].map((arrival, index) => [arrival, stored[index] ?? []]));
  await append(
    tx,
    [...parties].flatMap(([arrival, party]) => [...started(arrival, party), ...(eventsOf.get(arrival) ?? [])]),
  );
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

const laneOf = ({ app_id, sender_id, id }: ConversationIdentity) => inboundLane(app_id, sender_id, id);

/** Parts what can be stored now from what waits for a download, its own or one before it in its conversation. */
async function sortOut(sql: Queryable, parties: Map<Arrival, Party>) {
  const names = [...parties.values()].map(({ conversation }) => laneOf(conversation).name);
  // No lock is needed: only this sender's poller adds to these lanes, and one that is gone has stored its all.
  const lanes = await sql<{ name: string }[]>`select name from lanes where name = any(${names}::text[])`;
  const busy = new Set(lanes.map(({ name }) => name));
  const ready = new Map<Arrival, Entry>();
  const waiting: Waiting[] = [];
  for (const [arrival, { conversation: row }] of parties) {
    const { inbound, receivedAt, notice } = arrival;
    if (notice || !(inbound.kind === "message" || inbound.kind === "tap" || inbound.kind === "reaction")) continue;
    const { id, app_id, livemode, channel, sender_id, contact_id, recipient } = row;
    const entry: Waiting = {
      conversation: { id, app_id, livemode, channel, sender_id, contact_id, recipient },
      inbound,
      receivedAt,
    };
    const { name } = laneOf(row);
    if (isFetched(entry) && !busy.has(name)) {
      ready.set(arrival, entry);
    } else {
      busy.add(name);
      waiting.push(entry);
    }
  }
  return { ready, waiting };
}

function started({ joins, receivedAt }: Arrival, { conversation, contact, first }: Party): EventDraft[] {
  if (!joins && !first) return [];
  const data = { contact: toContact(contact), via: joins ? "join" : "message" } as const;
  return [
    {
      scope: conversation,
      conversation: toEventConversation(conversation),
      receivedAt,
      type: "conversation.started",
      data,
    },
  ];
}

/** A notice shares its conversation's lane, so a join is confirmed before the agent's greeting. */
function noticeItems(arrivals: Arrival[], parties: Map<Arrival, Party>) {
  const entries = arrivals.flatMap((arrival) => {
    if (!arrival.notice) return [];
    const { sender_id: sender } = arrival.lease;
    const { recipient } = arrival.inbound.person;
    const conversation = parties.get(arrival)?.conversation;
    const lane = sendLane(conversation?.app_id ?? "", sender, conversation?.id ?? recipient);
    return { lane, item: { sender, notice: { recipient, text: arrival.notice } } satisfies SendItem };
  });
  return uniqueBy(entries, ({ lane, item }) => `${lane.name}/${item.notice.text}`);
}
