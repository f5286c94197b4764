import type { Channels } from "@switchboard/channels/channels";
import type { Inbound, Person } from "@switchboard/channels/inbound";
import { newId } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import {
  type ContactRow,
  type ConversationRow,
  insertContacts,
  insertConversations,
} from "@switchboard/shared/store/conversations";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { hasAliases, reconcileAliases } from "./aliases.ts";
import { type Arrival, isNewMessage, type Routed } from "./arrival.ts";
import {
  addressOf,
  contactKey,
  conversationKey,
  findParties,
  updateContacts,
  updateConversations,
} from "./party-rows.ts";

const WINDOW_NOTICE_MS = HOUR;

export interface Party {
  contact: ContactRow;
  conversation: ConversationRow;
  /** Whether this is the first time that the contact writes in the conversation. */
  first: boolean;
  /** Whether something of the conversation waits for a download. */
  waits: boolean;
}

type Stored = Awaited<ReturnType<typeof findParties>>;

/** Reads ahead, along with the cursors' move, if no join or alias can change whose these arrivals are. */
export async function foreseeParties(tx: Transaction, arrivals: Arrival[]): Promise<Stored | undefined> {
  const isSettled = (it: Arrival): it is Routed => !!it.scope && !hasAliases(it);
  return arrivals.length > 0 && arrivals.every(isSettled) ? findParties(tx, arrivals) : undefined;
}

/**
 * Finds or makes the contact and conversation of each arrival, and notes on them what the arrival tells.
 * `save` writes that, and must come before any other write that concerns them.
 */
export async function meetParties(
  tx: Transaction,
  channels: Channels,
  arrivals: Routed[],
  foreseen: Stored | undefined,
): Promise<{ parties: Map<Arrival, Party>; save(): Promise<unknown> }> {
  const parties = new Map<Arrival, Party>();
  if (arrivals.length === 0) return { parties, save: async () => {} };
  await reconcileAliases(tx, arrivals);
  const { contacts, conversations, waiting } = foreseen ?? (await findParties(tx, arrivals));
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
    parties.set(arrival, { contact, conversation, first, waits: waiting.has(conversation.id) });
    if (!speaks && kind !== "blocked" && kind !== "unblocked") continue;
    conversation.opted_in = kind !== "blocked";
    conversation.blocked_at = kind === "blocked" ? created_at : null;
    if (speaks) noteWriting(conversation, inbound, channels.get(address.channel).traits.windowMs, tx.now);
    touched.add(conversation);
  }

  const isFresh = (row: ContactRow | ConversationRow) => fresh.has(row);
  const save = () =>
    Promise.all([
      insertContacts(tx.sql, [...contacts.values()].filter(isFresh)),
      insertConversations(tx.sql, [...touched].filter(isFresh)),
      updateContacts(tx, [...renamed]),
      updateConversations(
        tx,
        [...touched].filter((row) => !isFresh(row)),
      ),
    ]);
  return { parties, save };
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
