import type { Channels } from "@switchboard/channels/channels";
import type { Inbound, Person } from "@switchboard/channels/inbound";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import { rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeKey } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy, indexBy } from "@switchboard/shared/util/collections";
import { readOptOutWords } from "../conversations/consent.ts";
import { type ConversationRow, insertConversations, updateConversations } from "../conversations/conversations.ts";
import { inboundLaneOf, laneExists } from "../lanes/queries.ts";
import { type ContactRow, insertContacts, updateContacts } from "../people/contacts.ts";
import { lockTakers } from "../turns/store.ts";
import { type Arrival, isNewMessage, type Routed } from "./arrival.ts";
import { hasAliases, reconcileAliases } from "./reconcile.ts";

const WINDOW_NOTICE_MS = HOUR;

export interface ResolvedChat {
  contact: ContactRow;
  conversation: ConversationRow;
  /** Whether this is the first time that the contact writes in the conversation. */
  first: boolean;
  /** Whether something of the conversation waits for a download. */
  waits: boolean;
}

type Stored = Awaited<ReturnType<typeof findChats>>;

export type FoundChats = Pick<Stored, "hasRepeats" | "takers" | "isOptOutWord"> & { chats: Map<Arrival, ResolvedChat> };

/** Reads ahead, along with the cursors' move, if no join or alias can change whose these arrivals are. */
export async function prefetchChats(tx: Transaction, arrivals: Arrival[]): Promise<Stored | undefined> {
  const isSettled = (it: Arrival): it is Routed => !!it.scope && !hasAliases(it);
  return arrivals.length > 0 && arrivals.every(isSettled) ? findChats(tx, arrivals) : undefined;
}

/**
 * Finds or makes the contact and conversation of each arrival, and notes on them what the arrival tells.
 */
export async function findOrCreateChats(
  tx: Transaction,
  channels: Channels,
  arrivals: Routed[],
  prefetched: Stored | undefined,
): Promise<FoundChats> {
  const chats = new Map<Arrival, ResolvedChat>();
  if (arrivals.length === 0) return { chats, hasRepeats: false, takers: new Set(), isOptOutWord: () => false };
  await reconcileAliases(tx, arrivals);
  const { contacts, conversations, waiting, ...rest } = prefetched ?? (await findChats(tx, arrivals));
  const created_at = new Date(tx.now);
  const fresh = new Set<ContactRow | ConversationRow>();
  const renamed = new Set<ContactRow>();
  const touched = new Set<ConversationRow>();

  for (const arrival of arrivals) {
    const { inbound } = arrival;
    const { kind, person } = inbound;
    const address = addressOf(arrival);
    let conversation = conversations.get(conversationKey(address));
    // On the app's own sender, an edit of something from before it was connected is news too.
    const isNews = kind === "message" || (inbound.kind === "tap" && inbound.otherwise !== undefined);
    const writes = isNewMessage(inbound) || (isNews && !conversation && address.livemode);
    if (!conversation && !writes) continue;

    let contact = contacts.get(contactKey(address));
    const profile = profileOf(person, contact);
    if (!contact) {
      contact = { id: newId("ct", tx.now), ...address, ...profile, created_at };
      contacts.set(contactKey(address), contact);
      fresh.add(contact);
    } else if (
      JSON.stringify([contact.display_name, contact.alias, contact.address]) !== JSON.stringify(Object.values(profile))
    ) {
      renamed.add(Object.assign(contact, profile));
    }
    if (!conversation) {
      conversation = { id: newId("conv", tx.now), ...address, contact_id: contact.id, opted_in: true, created_at };
      conversations.set(conversationKey(address), conversation);
      fresh.add(conversation);
    }

    const speaks = writes || kind === "tap";
    const first = speaks && !conversation.last_inbound_at;
    chats.set(arrival, { contact, conversation, first, waits: waiting.has(conversation.id) });
    if (!speaks && kind !== "blocked" && kind !== "unblocked") continue;
    conversation.opted_in = kind !== "blocked";
    conversation.blocked_at = kind === "blocked" ? created_at : null;
    if (speaks) noteWriting(conversation, inbound, channels.get(address.channel).traits.windowMs, tx.now);
    touched.add(conversation);
  }

  const isFresh = (row: ContactRow | ConversationRow) => fresh.has(row);
  tx.send(
    insertContacts(tx.sql, [...contacts.values()].filter(isFresh)),
    insertConversations(tx.sql, [...touched].filter(isFresh)),
    updateContacts(tx, [...renamed]),
    updateConversations(
      tx,
      [...touched].filter((row) => !isFresh(row)),
    ),
  );
  return { chats, ...rest };
}

/** A channel that has aliases may leave out of one message what it said in another. */
function profileOf({ displayName, alias, address }: Person, known: ContactRow | undefined) {
  return {
    display_name: displayName ?? known?.display_name ?? null,
    alias: alias ?? known?.alias ?? null,
    address: known?.alias
      ? { ...known.address, ...Object.fromEntries(Object.entries(address).filter(([, it]) => it)) }
      : address,
  };
}

/** A window counts from when the person wrote, and a message that comes late or again never shortens it. */
function noteWriting(conversation: ConversationRow, inbound: Inbound, windowMs: number | undefined, now: number): void {
  const at = Math.min(("writtenAt" in inbound && inbound.writtenAt) || now, now);
  if (inbound.person.thread) conversation.thread = inbound.person.thread;
  if (at <= (conversation.last_inbound_at?.getTime() ?? 0)) return;
  conversation.last_inbound_at = new Date(at);
  if (!windowMs) return;
  conversation.window_until = new Date(at + windowMs);
  conversation.window_notice_at = new Date(at + windowMs - WINDOW_NOTICE_MS);
}

type Address = Scope & Pick<ContactRow, "channel" | "recipient"> & { sender_id: Id<"snd"> };

const contactKey = (row: Omit<Address, "sender_id">) => `${scopeKey(row)}/${row.channel}/${row.recipient}`;
const conversationKey = (row: Address) => `${contactKey(row)}/${row.sender_id}`;

function addressOf({ scope, lease, inbound }: Routed): Address {
  return {
    app_id: scope.app_id,
    livemode: scope.livemode,
    channel: lease.channel,
    recipient: inbound.person.recipient,
    sender_id: lease.sender_id,
  };
}

/** All that storing ordinary messages needs to know, in one round trip. The locks keep the people from being erased meanwhile. */
async function findChats(tx: Transaction, arrivals: Routed[]) {
  const { sql } = tx;
  const addresses = [...groupBy(arrivals, (it) => conversationKey(addressOf(it))).values()].map((own) =>
    Object.assign(addressOf(own[0]), {
      ids: own.flatMap(({ inbound }) => ("channelMessageId" in inbound ? inbound.channelMessageId : [])),
    }),
  );
  type Found = ContactRow & {
    sender_id: Id<"snd">;
    conversation_id: Id<"conv"> | null;
    waits: boolean;
    repeats: boolean;
  } & Pick<ConversationRow, "opted_in" | "last_inbound_at" | "thread" | "window_until">;
  // No index serves `is not distinct from`, which keeps a young table's plan off the indexes by app and sender.
  // The inbound lane needs no lock: only this sender's poller adds to it, and a deleted lane has no pending items.
  const finding = tx.send(sql<Found[]>`
    select t.*, a.sender_id, c.id as conversation_id, c.opted_in, c.last_inbound_at, c.thread, c.window_until,
      ${laneExists(sql, inboundLaneOf(sql, sql`c.id`))} as waits, exists (
        select from messages where channel_message_id is not null
          and conversation_id || '/' || channel_message_id = any(array(select c.id || '/' || unnest(a.ids)))) as repeats
    from json_to_recordset(${rows(sql, addresses)})
      a(app_id text, livemode boolean, channel text, recipient text, sender_id text, ids text[])
    cross join lateral (
      select * from contacts where recipient = a.recipient
        and (app_id, livemode, channel) is not distinct from (a.app_id, a.livemode, a.channel) limit 1 for key share) t
    left join lateral (
      select * from conversations where contact_id = t.id and sender_id is not distinct from a.sender_id limit 1
      for no key update) c on true`);
  const [[found], takers, isOptOutWord] = await Promise.all([
    finding,
    lockTakers(tx, addresses),
    readOptOutWords(
      tx,
      addresses.map(({ app_id }) => app_id),
    ),
  ]);
  const conversations = found.flatMap((row): ConversationRow[] =>
    row.conversation_id ? [Object.assign({}, row, { id: row.conversation_id, contact_id: row.id })] : [],
  );
  return {
    hasRepeats: found.some(({ repeats }) => repeats),
    takers,
    isOptOutWord,
    contacts: indexBy<ContactRow, string>(found, contactKey),
    conversations: indexBy(conversations, conversationKey),
    waiting: new Set(found.flatMap(({ conversation_id, waits }) => (waits ? conversation_id : []))),
  };
}
