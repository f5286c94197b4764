import type { Channels } from "@switchboard/channels/channels";
import type { Inbound } from "@switchboard/channels/inbound";
import type { News, Receipt } from "@switchboard/channels/news";
import { readOptOutWords } from "@switchboard/core/people/consent";
import { noteInbound } from "@switchboard/core/turns/inbound";
import { lockStates } from "@switchboard/core/turns/store";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Sender } from "@switchboard/shared/contract/resources";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { inboundLane } from "@switchboard/shared/lanes/names";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { readSubscribers } from "@switchboard/shared/log/deliveries";
import { type ConversationIdentity, toContact, toEventConversation } from "@switchboard/shared/store/conversations";
import { type Queryable, rows } from "@switchboard/shared/store/database";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { isFetched, type Waiting } from "../downloads/handler.ts";
import type { Lease } from "../leases.ts";
import { guardAccess } from "./access.ts";
import type { Arrival, Routed } from "./arrival.ts";
import { storeOptOuts } from "./consent.ts";
import { type Entry, storeEntries } from "./entries.ts";
import { bindInvites, openInvites } from "./invites.ts";
import { lockSenders, storeNews } from "./news.ts";
import { noticeItems, readMarkItems } from "./notices.ts";
import { foreseeParties, meetParties, type Party } from "./parties.ts";
import { takeReceipts } from "./receipts.ts";
import { routeSandbox } from "./sandbox.ts";

/** What one poll brought, and the cursors before and after it. */
export interface Batch {
  lease: Lease;
  from: string | null;
  to: string | null;
  inbound: Inbound[];
  receipts: Receipt[];
  news: News[];
  /** The positions of the stored webhooks that these came from. */
  pushed: string[];
  receivedAt: number;
}

/** Commits batches with their cursors. Gives, for each, whether its lease still held. */
export async function storeBatches(tx: Transaction, channels: Channels, batches: Batch[]): Promise<boolean[]> {
  await lockSenders(
    tx,
    batches.flatMap(({ lease, news }) => (news.length > 0 ? lease.sender_id : [])),
  );
  const reported = batches.flatMap(({ lease, inbound: all, receivedAt }) => {
    const scope = lease.app_id ? { app_id: lease.app_id, livemode: true } : undefined;
    return all.map((inbound): Arrival => ({ lease, inbound, receivedAt, scope }));
  });
  const [held, foreseen] = await Promise.all([moveCursors(tx.sql, batches), foreseeParties(tx, reported)]);
  const current = batches.filter(({ lease }) => held.has(lease.sender_id));
  const arrivals = reported.filter(({ lease }) => held.has(lease.sender_id));
  await openInvites(tx, arrivals);
  await guardAccess(
    tx,
    arrivals.filter((it): it is Routed => it.scope !== undefined && held.get(it.lease.sender_id) === "invited"),
  );
  await routeSandbox(
    tx,
    arrivals.filter(({ lease, shutOut }) => lease.app_id === null && !shutOut),
  );
  const routed = arrivals.filter((arrival): arrival is Routed => arrival.scope !== undefined);
  const { parties, save } = await meetParties(tx, channels, routed, foreseen);
  const scopes = routed.map(({ scope }) => scope);
  // These share one round trip.
  const [, subscribers, events] = await Promise.all([
    save(),
    readSubscribers(tx.sql, scopes),
    storeArrivals(tx, channels, current, arrivals, parties),
  ]);
  await append(tx, events, subscribers);
  return batches.map(({ lease }) => held.has(lease.sender_id));
}

async function storeArrivals(
  tx: Transaction,
  channels: Channels,
  batches: Batch[],
  arrivals: Arrival[],
  parties: Map<Arrival, Party>,
): Promise<EventDraft[]> {
  await bindInvites(tx, parties);
  const turns = lockStates(
    tx,
    [...parties.values()].map(({ conversation }) => conversation),
  );
  tx.send(turns);
  const optOutWords = readOptOutWords(
    tx.sql,
    [...parties.values()].map(({ conversation }) => conversation.app_id),
  );
  tx.send(optOutWords);
  const { ready, waiting } = sortOut(parties);
  const items = waiting.map((item) => ({ lane: laneOf(item.conversation), item }));
  enqueue(tx, [...noticeItems(arrivals, parties), ...(await readMarkItems(tx.sql, channels, parties)), ...items]);
  const reports = await storeReports(tx, channels, batches);

  const { events: stored, changed } = await storeEntries(tx, [...ready.values()]);
  const eventsOf = new Map([...ready.keys()].map((arrival, index) => [arrival, stored[index] ?? []]));
  const events = [...parties].flatMap(([arrival, party]) => [
    ...signsOf(arrival, party, tx.now),
    ...(eventsOf.get(arrival) ?? []),
  ]);
  noteInbound(tx, await turns, events, changed);
  await storeOptOuts(tx, { parties, events, waiting, isOptOutWord: await optOutWords });
  return [...reports, ...events];
}

/** What no person did: receipts, and news of the senders. The webhooks that the batches came from are done with. */
async function storeReports(tx: Transaction, channels: Channels, batches: Batch[]): Promise<EventDraft[]> {
  const events = await takeReceipts(
    tx,
    batches.flatMap(({ lease, receipts }) => receipts.map((receipt) => ({ sender: lease.sender_id, receipt }))),
  );
  for (const {
    lease: { sender_id },
    news,
    pushed,
    receivedAt,
  } of batches) {
    if (news.length > 0) events.push(...(await storeNews(tx, channels, sender_id, news, receivedAt)));
    if (pushed.length === 0) continue;
    await tx.sql`delete from pushed_updates where sender_id = ${sender_id} and position = any(${pushed}::bigint[])`;
  }
  return events;
}

/**
 * Gives the `access` of each sender that is still held. Matching the old cursor too makes a batch harmless to repeat
 * after a commit whose answer was lost.
 */
async function moveCursors(sql: Queryable, batches: Batch[]): Promise<Map<Id<"snd">, Sender["access"]>> {
  const moves = batches
    .map(({ lease: { sender_id, token }, from, to }) => ({ sender_id, token, old: from, new: to }))
    .sort((a, b) => (a.sender_id < b.sender_id ? -1 : 1));
  const moved = await sql<{ sender_id: Id<"snd">; access: Sender["access"] }[]>`
    update feeds f set cursor = m.new
    from json_to_recordset(${rows(sql, moves)}) m(sender_id text, token text, old text, new text)
    where f.sender_id = any(array[m.sender_id]) and f.token = m.token and f.cursor is not distinct from m.old
    returning f.sender_id, (select access from senders where id = f.sender_id)`;
  return new Map(moved.map(({ sender_id, access }) => [sender_id, access]));
}

const laneOf = ({ app_id, sender_id, id }: ConversationIdentity) => inboundLane(app_id, sender_id, id);

const concernsMessage = (inbound: Inbound): inbound is Waiting["inbound"] =>
  ["message", "tap", "reaction", "unsend"].includes(inbound.kind);

/** Parts what can be stored now from what waits for a download, its own or one before it in its conversation. */
function sortOut(parties: Map<Arrival, Party>) {
  const busy = new Set<Id<"conv">>();
  const ready = new Map<Arrival, Entry>();
  const waiting: Waiting[] = [];
  for (const [arrival, { conversation: row, waits }] of parties) {
    const { inbound, receivedAt, notice } = arrival;
    if (notice || arrival.invite || !concernsMessage(inbound)) continue;
    const { id, app_id, livemode, channel, sender_id, contact_id, recipient, window_until } = row;
    const entry: Waiting = {
      conversation: {
        id,
        app_id,
        livemode,
        channel,
        sender_id,
        contact_id,
        recipient,
        window_until: window_until ?? undefined,
      },
      inbound,
      receivedAt,
    };
    if (isFetched(entry) && !waits && !busy.has(id)) {
      ready.set(arrival, entry);
    } else {
      busy.add(id);
      waiting.push(entry);
    }
  }
  return { ready, waiting };
}

/** The events that are about the conversation rather than a message. */
function signsOf(
  { inbound, joins, invite, receivedAt }: Arrival,
  { conversation, contact, first }: Party,
  now: number,
): EventDraft[] {
  const isTyping = inbound.kind === "typing_started" || inbound.kind === "typing_stopped";
  if (!joins && !invite && !first && !isTyping) return [];
  const common = { scope: conversation, conversation: toEventConversation(conversation, now), receivedAt };
  if (isTyping)
    return [{ ...common, type: inbound.kind === "typing_started" ? "typing.started" : "typing.stopped", data: {} }];
  if (invite) {
    const invited = toContact({ ...contact, external_id: invite.external_id });
    return [{ ...common, type: "conversation.started", data: { contact: invited, via: "invite" } }];
  }
  return [
    { ...common, type: "conversation.started", data: { contact: toContact(contact), via: joins ? "join" : "message" } },
  ];
}
