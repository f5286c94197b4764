import type { Channels } from "@switchboard/channels/channels";
import type { Inbound, Person } from "@switchboard/channels/inbound";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import {
  type ContactRow,
  type ConversationRow,
  insertContacts,
  insertConversations,
} from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { type Scope, scopeKey } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { indexBy, uniqueBy } from "@switchboard/shared/util/collections";
import { reconcileAliases } from "./aliases.ts";
import { type Arrival, isNewMessage, type Routed } from "./arrival.ts";

const WINDOW_NOTICE_MS = HOUR;

export interface Party {
  contact: ContactRow;
  conversation: ConversationRow;
  /** Whether this is the first time that the contact writes in the conversation. */
  first: boolean;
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

/** Finds or makes the contact and conversation of each arrival, and notes on them what the arrival tells. */
export async function meetParties(
  tx: Transaction,
  channels: Channels,
  arrivals: Routed[],
): Promise<Map<Arrival, Party>> {
  const parties = new Map<Arrival, Party>();
  if (arrivals.length === 0) return parties;
  await reconcileAliases(tx.sql, arrivals);
  const { contacts, conversations } = await findParties(tx, uniqueBy(arrivals.map(addressOf), conversationKey));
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
    parties.set(arrival, { contact, conversation, first: speaks && !conversation.last_inbound_at });
    if (!speaks && kind !== "blocked" && kind !== "unblocked") continue;
    conversation.opted_in = kind !== "blocked";
    conversation.blocked_at = kind === "blocked" ? created_at : null;
    if (speaks) noteWriting(conversation, inbound, channels.get(address.channel).traits.windowMs, tx.now);
    touched.add(conversation);
  }

  const isFresh = (row: ContactRow | ConversationRow) => fresh.has(row);
  await Promise.all([
    insertContacts(tx.sql, [...contacts.values()].filter(isFresh)),
    insertConversations(tx.sql, [...touched].filter(isFresh)),
    updateContacts(tx, [...renamed]),
    updateConversations(
      tx,
      [...touched].filter((row) => !isFresh(row)),
    ),
  ]);
  return parties;
}

/** A channel that has aliases may leave out of one message what it said in another. */
function profileOf({ displayName, alias, address }: Person, known: ContactRow | undefined) {
  return {
    display_name: displayName ?? known?.display_name ?? null,
    alias: alias ?? known?.alias ?? null,
    address: known?.alias ? { ...known.address, ...address } : address,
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

async function findParties({ sql }: Transaction, addresses: Address[]) {
  type Found = ContactRow & { sender_id: Id<"snd">; conversation_id: Id<"conv"> | null } & Pick<
      ConversationRow,
      "opted_in" | "last_inbound_at" | "thread" | "window_until"
    >;
  // No index serves `is not distinct from`, which keeps a young table's plan off the indexes by app and sender.
  const found = await sql<Found[]>`
    select t.*, a.sender_id, c.id as conversation_id, c.opted_in, c.last_inbound_at, c.thread, c.window_until
    from json_to_recordset(${rows(sql, addresses)})
      a(app_id text, livemode boolean, channel text, recipient text, sender_id text)
    cross join lateral (
      select * from contacts where recipient = a.recipient
        and (app_id, livemode, channel) is not distinct from (a.app_id, a.livemode, a.channel) limit 1) t
    left join lateral (
      select * from conversations where contact_id = t.id and sender_id is not distinct from a.sender_id limit 1) c on true`;
  const conversations = found.flatMap((row): ConversationRow[] =>
    row.conversation_id ? [Object.assign({}, row, { id: row.conversation_id, contact_id: row.id })] : [],
  );
  return {
    contacts: indexBy<ContactRow, string>(found, contactKey),
    conversations: indexBy(conversations, conversationKey),
  };
}

async function updateContacts({ sql }: Transaction, contacts: ContactRow[]): Promise<void> {
  if (contacts.length === 0) return;
  await sql`
    update contacts t set display_name = n.display_name, alias = n.alias, address = n.address
    from json_to_recordset(${rows(sql, contacts)}) n(id text, display_name text, alias text, address json)
    where t.id = any(array[n.id])`;
}

async function updateConversations({ sql }: Transaction, conversations: ConversationRow[]): Promise<void> {
  if (conversations.length === 0) return;
  const changes = conversations.map((row) => {
    const { id, opted_in, blocked_at, last_inbound_at, thread, window_until, window_notice_at } = row;
    const wrote = last_inbound_at && iso(last_inbound_at);
    return { id, opted_in, blocked_at, last_inbound_at: wrote, thread, window_until, window_notice_at };
  });
  const updated = await sql`
    update conversations c set opted_in = n.opted_in, blocked_at = n.blocked_at, last_inbound_at = n.last_inbound_at,
      thread = n.thread, window_until = n.window_until, window_notice_at = coalesce(n.window_notice_at, c.window_notice_at)
    from json_to_recordset(${rows(sql, changes)})
      n(id text, opted_in boolean, blocked_at timestamptz, last_inbound_at timestamptz, thread text,
        window_until timestamptz, window_notice_at timestamptz)
    where c.id = any(array[n.id])`;
  if (updated.count < changes.length) throw new Error("A contact was erased while their message was being stored");
}
