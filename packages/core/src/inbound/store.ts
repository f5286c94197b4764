import type { Channels } from "@switchboard/channels/channels";
import type { Inbound } from "@switchboard/channels/inbound";
import type { News, Receipt } from "@switchboard/channels/news";
import type { Id } from "@switchboard/shared/contract/ids";
import { scopeKey, scopeOf } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type ConversationIdentity, toEventConversation } from "../conversations/conversations.ts";
import { enqueue } from "../lanes/enqueue.ts";
import { inboundLane } from "../lanes/names.ts";
import type { EventDraft } from "../log/append.ts";
import { toContact } from "../people/contacts.ts";
import { type CursorMove, moveCursors } from "../senders/feeds.ts";
import { storeNews } from "../senders/news.ts";
import { lockSenders } from "../senders/senders.ts";
import { noteInbound } from "../turns/inbound.ts";
import { type ConversationRef, lockStates } from "../turns/store.ts";
import { publish } from "../webhooks/publish.ts";
import { bindInvites, guardAccess, holdsInviteCode, openInvites } from "./access.ts";
import type { Arrival, Routed } from "./arrival.ts";
import { type FoundChats, findOrCreateChats, prefetchChats, type ResolvedChat } from "./chats.ts";
import { type Entry, isFetched, storeEntries, type Waiting } from "./entries.ts";
import { placeArrivals, withoutIgnoredGroups } from "./groups.ts";
import { noticeItems, readMarkItems } from "./notices.ts";
import { storeOptOuts } from "./opt-outs.ts";
import { takeReceipts } from "./receipts.ts";
import { routeSandbox } from "./sandbox.ts";

/** What one poll brought, and the cursors before and after it. */
export interface Batch extends CursorMove {
  inbound: Inbound[];
  receipts: Receipt[];
  news: News[];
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
  const [held, prefetched] = await Promise.all([
    moveCursors(tx, batches),
    // Invites are locked before contacts.
    reported.some(holdsInviteCode) ? undefined : prefetchChats(tx, channels, reported),
  ]);
  const current = batches.filter(({ lease }) => held.has(lease.sender_id));
  const arrivals = withoutIgnoredGroups(
    tx,
    held,
    reported.filter(({ lease }) => held.has(lease.sender_id)),
  );
  await openInvites(tx, arrivals);
  await guardAccess(
    tx,
    arrivals.filter((it): it is Routed => it.scope !== undefined && held.get(it.lease.sender_id)?.access === "invited"),
  );
  await routeSandbox(
    tx,
    arrivals.filter(({ lease, shutOut }) => lease.app_id === null && !shutOut),
  );
  const routed = arrivals.filter((arrival): arrival is Routed => arrival.scope !== undefined);
  const found = await findOrCreateChats(tx, channels, await placeArrivals(tx, channels, held, routed), prefetched);
  publish(tx, await storeArrivals(tx, channels, current, arrivals, found));
  return batches.map(({ lease }) => held.has(lease.sender_id));
}

async function storeArrivals(
  tx: Transaction,
  channels: Channels,
  batches: Batch[],
  arrivals: Arrival[],
  { chats, hints, takers, states, apps }: FoundChats,
): Promise<EventDraft[]> {
  await bindInvites(tx, chats);
  const conversations = [...chats].flatMap(([{ quiet, unsentWriter }, chat]): ConversationRef[] => {
    const [{ conversation }, writer] = [chat, chat.writer?.id ?? unsentWriter];
    if (!conversation.kind) return [conversation];
    return writer && !quiet ? [{ ...scopeOf(conversation), id: conversation.id, writer }] : [];
  });
  const turns = await lockStates(
    tx,
    conversations.filter((it) => takers.has(scopeKey(it))),
    states,
  );
  const { ready, waiting } = splitByReadiness(chats);
  const items = waiting.map((item) => ({ lane: laneOf(item.conversation), item }));
  enqueue(tx, [...noticeItems(arrivals, chats), ...readMarkItems(channels, chats, apps), ...items]);
  const reports = await storeReports(tx, channels, batches);

  const { events: stored, changed } = await storeEntries(tx, [...ready.values()], hints);
  const eventsOf = new Map([...ready.keys()].map((arrival, index) => [arrival, stored[index] ?? []]));
  const events = [...chats].flatMap(([arrival, chat]) => [
    ...conversationEventsOf(arrival, chat, tx.now),
    ...(eventsOf.get(arrival) ?? []),
  ]);
  const stopped = await noteInbound(tx, turns, events, changed);
  await storeOptOuts(tx, { chats, events, waiting, apps });
  return [...reports, ...events, ...stopped];
}

/** Stores receipts, and news of the senders. */
async function storeReports(tx: Transaction, channels: Channels, batches: Batch[]): Promise<EventDraft[]> {
  const events = await takeReceipts(
    tx,
    batches.flatMap(({ lease, receipts }) => receipts.map((receipt) => ({ sender: lease.sender_id, receipt }))),
  );
  for (const { lease, news, receivedAt } of batches)
    if (news.length > 0) events.push(...(await storeNews(tx, channels, lease.sender_id, news, receivedAt)));
  return events;
}

const laneOf = ({ app_id, sender_id, id }: ConversationIdentity) => inboundLane(app_id, sender_id, id);

const concernsMessage = (inbound: Inbound): inbound is Waiting["inbound"] =>
  ["message", "tap", "reaction", "unsend"].includes(inbound.kind);

/** Parts what can be stored now from what waits for a download, its own or one before it in its conversation. */
function splitByReadiness(chats: Map<Arrival, ResolvedChat>) {
  const busy = new Set<Id<"conv">>();
  const ready = new Map<Arrival, Entry>();
  const waiting: Waiting[] = [];
  for (const [arrival, { conversation: row, writer, waits }] of chats) {
    const { inbound, receivedAt, notice, addressed, quiet, unsentWriter } = arrival;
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
        kind: row.kind ?? undefined,
        title: row.title ?? undefined,
        topic: row.topic ?? undefined,
        parent_id: row.parent_id ?? undefined,
      },
      inbound,
      receivedAt,
      writer: writer ? { id: writer.id, addressed, quiet } : unsentWriter && { id: unsentWriter },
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
function conversationEventsOf(
  { inbound, joins, invite, receivedAt }: Arrival,
  { conversation, contact, first }: ResolvedChat,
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
