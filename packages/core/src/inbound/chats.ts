import type { Channels } from "@switchboard/channels/channels";
import type { Inbound } from "@switchboard/channels/inbound";
import { HOUR } from "@switchboard/shared/contract/limits";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ConversationRow } from "../conversations/conversations.ts";
import type { ContactRow } from "../people/contacts.ts";
import { type Arrival, isNewMessage, type Routed } from "./arrival.ts";
import { ChatBook } from "./chat-book.ts";
import { needsPlace } from "./places.ts";
import { findRenamed, reconcileAliases } from "./reconcile.ts";
import { findChats, type StoredChats } from "./stored-chats.ts";

const WINDOW_NOTICE_MS = HOUR;

export interface ResolvedChat {
  contact: ContactRow;
  conversation: ConversationRow;
  /** In a group: who did it. */
  writer?: ContactRow;
  /** Whether this is the first time that the contact writes in the conversation. */
  first: boolean;
  /** Whether it goes into the inbound lane: behind a download, or until a send that it may refer to is recorded. */
  waits: boolean;
}

export type FoundChats = Pick<StoredChats, "hints" | "takers" | "states" | "apps"> & {
  chats: Map<Arrival, ResolvedChat>;
};

/** Reads ahead, along with the cursors' move, if no join, alias or topic can change whose these arrivals are. */
export async function prefetchChats(
  tx: Transaction,
  channels: Channels,
  arrivals: Arrival[],
): Promise<StoredChats | undefined> {
  const isPlaced = (it: Arrival): it is Routed => !!it.scope && !needsPlace(channels, it);
  if (!tx.assumes || arrivals.length === 0 || !arrivals.every(isPlaced)) return undefined;
  const [renamed, stored] = await Promise.all([findRenamed(tx, arrivals), findChats(tx, arrivals)]);
  return renamed.length === 0 ? stored : undefined;
}

/** Finds or makes the contact and conversation of each arrival, and notes on them what the arrival tells. */
export async function findOrCreateChats(
  tx: Transaction,
  channels: Channels,
  arrivals: Routed[],
  prefetched: StoredChats | undefined,
): Promise<FoundChats> {
  const chats = new Map<Arrival, ResolvedChat>();
  if (arrivals.length === 0)
    return { chats, hints: { noRepeats: true, noMenus: true }, takers: new Set(), states: [], apps: [] };
  if (!prefetched) await reconcileAliases(tx, arrivals);
  const { hold, contacts, conversations, waiting, ...rest } = prefetched ?? (await findChats(tx, arrivals));
  hold();
  const book = new ChatBook(tx, contacts, conversations);
  const now = new Date(tx.now);

  for (const arrival of arrivals) {
    const { inbound, scope, lease, quiet, unheard } = arrival;
    const { kind, person, author, topic } = inbound;
    const isKnown = book.has(arrival);
    // On the app's own sender, an edit of something from before it was connected is news too.
    const isNews = kind === "message" || (inbound.kind === "tap" && inbound.otherwise !== undefined);
    const writes = isNewMessage(inbound) || (isNews && !isKnown && scope.livemode);
    // A group has its conversation from the start, so that the trace can say why it is silent.
    const opens = kind === "changed" || (person.isGroup && (kind === "unblocked" || kind === "members"));
    if (!isKnown && !writes && !opens) continue;

    const contact = book.contact(arrival, person);
    const conversation = book.conversation(arrival, contact, topic);
    const writer =
      author && kind !== "unsend" ? book.member(arrival, contact, author) : author && book.find(arrival, author);
    if (inbound.kind === "members") book.roster(arrival, contact, inbound);
    const speaks = !quiet && (writes || kind === "tap");
    const first = speaks && !conversation.last_inbound_at;
    chats.set(arrival, { contact, conversation, writer, first, waits: waiting.has(conversation.id) });

    if (unheard) book.change(conversation, { unheard_at: now, unheard_reason: unheard });
    else if (arrival.addressed && topic?.continues) book.change(conversation, { engaged: true });
    if (!unheard && arrival.addressed && kind === "message" && inbound.album)
      book.change(conversation, { addressed_album: inbound.album });
    if (!speaks && !unheard && kind !== "blocked" && kind !== "unblocked") continue;
    book.change(conversation, { opted_in: kind !== "blocked", blocked_at: kind === "blocked" ? now : null });
    if (speaks) noteWriting(conversation, inbound, channels.get(lease.channel).traits.windowMs, tx.now);
  }
  book.save();
  return { chats, ...rest };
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
