import type { InboundMessage, InboundReaction, InboundTap, InboundUnsend } from "@switchboard/channels/inbound";
import type { Content } from "@switchboard/shared/contract/content";
import type { EventPayload } from "@switchboard/shared/contract/events";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import {
  type ConversationIdentity,
  type ConversationState,
  toEventConversation,
} from "../conversations/conversations.ts";
import type { EventDraft } from "../log/append.ts";
import { storePartKeys, storePersonsEdit, storeReaction } from "../messages/changes.ts";
import { channelKey, insertMessages, type MessageRow, toMessage } from "../messages/messages.ts";
import { provenByTap, storeProof } from "../messages/status.ts";
import { type Hints, type Known, readKnown } from "./known.ts";
import { buttonsOf, choiceIn, FirstAnswers, mayAnswer, openMenuOf } from "./menus.ts";
import { takeBack } from "./unsend.ts";

const REMEMBERED_CHANGES = 20;

type Fetched = Omit<InboundMessage, "content"> & { content: Content; attachmentKey?: string };

/** Something a person did, with its conversation found and its file, if any, fetched. */
export interface Entry<Inbound = Fetched | InboundTap | InboundReaction | InboundUnsend> {
  conversation: ConversationState;
  inbound: Inbound;
  receivedAt: number;
  /** In a group. */
  writer?: { id: Id<"ct">; addressed?: boolean; quiet?: true };
}

interface Stored {
  events: EventDraft[][];
  /** The person's messages that they edited or took back. */
  changed: MessageRow[];
}

/** Stores entries in order, and gives the events of each. A repeat gives none, nor does what concerns no message of the app's. */
export async function storeEntries(tx: Transaction, entries: Entry[], hints: Hints = {}): Promise<Stored> {
  const known = await readKnown(tx, entries, hints);
  const writer = new EntryWriter(known, new Date(tx.now));
  const events = entries.map((entry) =>
    writer.write(entry).map((payload) => {
      const { conversation: scope, receivedAt } = entry;
      return Object.assign(payload, { scope, conversation: toEventConversation(scope, tx.now), receivedAt });
    }),
  );
  await writer.firstAnswers.store(tx);
  insertMessages(
    tx,
    writer.added.map(({ message }) => message),
  );
  storePartKeys(tx, writer.added);
  for (const message of writer.edited) storePersonsEdit(tx, message);
  for (const message of writer.proven) storeProof(tx, message);
  for (const message of writer.reactedTo.values()) storeReaction(tx, message);
  const unsent: MessageRow[] = [];
  for (const { conversation, inbound } of entries) {
    if (inbound.kind === "unsend") unsent.push(...(await takeBack(tx, conversation, inbound.of)));
  }
  // One that was taken back within this very batch is never announced.
  const stands = (event: EventDraft) =>
    event.type !== "message.received" || !unsent.some(({ id }) => id === event.data.message.id);
  return { events: events.map((some) => some.filter(stands)), changed: [...writer.edited, ...unsent] };
}

class EntryWriter {
  readonly added: { conversation: ConversationIdentity; message: MessageRow }[] = [];
  readonly edited: MessageRow[] = [];
  readonly proven: MessageRow[] = [];
  readonly reactedTo = new Map<string, Pick<MessageRow, "id" | "reaction">>();
  readonly firstAnswers = new FirstAnswers();
  readonly #known: Known;
  readonly #now: Date;

  constructor(known: Known, now: Date) {
    this.#known = known;
    this.#now = now;
  }

  write(entry: Entry): EventPayload[] {
    const { conversation, inbound } = entry;
    if (inbound.kind === "unsend") return [];
    if (inbound.kind === "reaction") return this.#react(entry, inbound);
    if (this.#find(conversation, inbound.channelMessageId)) return [];
    if (inbound.kind === "tap") return this.#tap(entry, inbound);
    return inbound.editOf ? this.#edit(entry, inbound) : this.#add(entry, this.#asChoice(entry, inbound));
  }

  /** A number or a label that answers numbered buttons, those that it quotes or else the open ones, is a tap. */
  #asChoice(entry: Entry, inbound: Fetched): Fetched {
    if (!inbound.choice || inbound.content.type !== "text" || entry.writer?.quiet) return inbound;
    const { conversation } = entry;
    const menu = inbound.replyTo
      ? this.#find(conversation, inbound.replyTo)
      : openMenuOf(this.#known.menus.get(conversation.id), contactOf(entry));
    const key = menu && mayAnswer(menu, contactOf(entry)) && choiceIn(menu, inbound);
    const content = key && replyOf(menu, key);
    return content && this.firstAnswers.take(conversation, menu) ? { ...inbound, content } : inbound;
  }

  #find({ id }: ConversationIdentity, channelMessageId: string | undefined): MessageRow | undefined {
    return channelMessageId === undefined ? undefined : this.#known.byChannelKey.get(channelKey(id, channelMessageId));
  }

  #add(
    { conversation, writer }: Entry,
    inbound: Omit<Fetched, "kind" | "person">,
    edited?: MessageRow,
  ): EventPayload[] {
    const quoted = this.#find(conversation, inbound.replyTo);
    const message: MessageRow = {
      id: newId("msg", this.#now.getTime()),
      app_id: conversation.app_id,
      livemode: conversation.livemode,
      conversation_id: conversation.id,
      direction: "in",
      status: "received",
      content: inbound.content,
      channel_message_id: inbound.channelMessageId,
      reply_to: quoted?.conversation_id === conversation.id ? quoted.id : undefined,
      edit_of: edited?.id,
      from_id: writer?.id,
      addressed: writer && (writer.addressed ?? true),
      quiet: writer?.quiet,
      album: inbound.album,
      original: inbound.original,
      attachment_key: inbound.attachmentKey,
      created_at: this.#now,
      updated_at: this.#now,
    };
    this.#known.byChannelKey.set(channelKey(conversation.id, inbound.channelMessageId), message);
    this.added.push({ conversation, message });
    this.#known.menus.get(conversation.id)?.unshift(message);
    return message.quiet ? [] : [{ type: "message.received", data: { message: toMessage(message) } }];
  }

  #edit(entry: Entry, inbound: Fetched): EventPayload[] {
    const { conversation, writer } = entry;
    const { content, original, attachmentKey, editOf = "" } = inbound;
    const stored = this.#find(conversation, editOf);
    // On a shared sender it may have been written to another app. On a dedicated sender it is stored as a new message.
    if (!stored) return conversation.livemode ? this.#add(entry, { ...inbound, channelMessageId: editOf }) : [];
    // A channel may report an edit that changed nothing visible.
    if (stored.status !== "received" || JSON.stringify(stored.content) === JSON.stringify(content)) return [];
    // It may also report edits late, or twice.
    const edited_at = new Date(inbound.writtenAt ?? this.#now);
    if (stored.edited_at && stored.edited_at > edited_at) return [];
    const version = { ...stored, content, original, attachment_key: attachmentKey, edited_at };
    // An edit that adds the bot's name is how people mend a message that it did not answer.
    const wakes = stored.quiet && !writer?.quiet;
    if (wakes) Object.assign(version, { addressed: writer?.addressed, quiet: null });
    this.#known.byChannelKey.set(channelKey(conversation.id, editOf), version);
    this.edited.push(version);
    const isWanted = this.#known.appsWantingEdits.has(conversation.app_id) && !writer?.quiet;
    return wakes || isWanted ? this.#add(entry, inbound, stored) : [];
  }

  #tap(entry: Entry, { channelMessageId, message: id, key, on, otherwise }: InboundTap): EventPayload[] {
    const { conversation } = entry;
    const message = this.#known.tapped.get(id);
    // A client can claim any data, so the button must be on a message of this very conversation.
    const content = message?.conversation_id === conversation.id && replyOf(message, key);
    if (content && !(mayAnswer(message, contactOf(entry)) && this.firstAnswers.take(conversation, message, on)))
      return [];
    if (content) return [...this.#prove(message, on), ...this.#add(entry, { channelMessageId, content })];
    return otherwise ? this.#add(entry, { channelMessageId, content: otherwise, replyTo: on }) : [];
  }

  #prove(message: MessageRow, lastPart: string): EventPayload[] {
    const proven = provenByTap(message, lastPart, this.#now);
    if (!proven) return [];
    this.proven.push(Object.assign(message, proven));
    return [{ type: "message.sent", data: { message: toMessage(message) } }];
  }

  #react({ conversation, writer }: Entry, inbound: InboundReaction): EventPayload[] {
    const target = this.#find(conversation, inbound.to);
    if (!target) return [];
    const message = target.id;
    const from = writer?.id;
    // In a group each member has a reaction of their own, and none is remembered.
    const { added, removed } = inbound.sole && !from ? this.#replaceReaction(target, inbound, inbound.sole) : inbound;
    return [
      ...removed.map((emoji) => ({ type: "reaction.removed", data: { message, emoji, from } }) as const),
      ...added.map((emoji) => ({ type: "reaction.added", data: { message, emoji, from } }) as const),
    ];
  }

  /** What really changes where a message bears one reaction, of which the channel may name only the new. */
  #replaceReaction(target: MessageRow, { added: [named], removed }: InboundReaction, change: string) {
    const { emoji: before = "", changes = [] } = (this.reactedTo.get(target.id) ?? target).reaction ?? {};
    if (changes.includes(change)) return { added: [], removed: [] };
    const emoji = named ?? (removed.length === 0 || removed.includes(before) ? "" : before);
    this.reactedTo.set(target.id, {
      id: target.id,
      reaction: { emoji, changes: [...changes.slice(-REMEMBERED_CHANGES), change] },
    });
    const ifChanged = (one: string) => (one && emoji !== before ? [one] : []);
    return { added: ifChanged(emoji), removed: ifChanged(before) };
  }
}

const contactOf = ({ conversation, writer }: Entry) => writer?.id ?? conversation.contact_id;

function replyOf(message: MessageRow, key: string): Content | undefined {
  const button = buttonsOf(message).find((candidate) => candidate.key === key);
  return button && { type: "button_reply", button_id: button.id, label: button.label, message: message.id };
}

/** A file's failed tries, counted by cause, so that one kind of trouble does not use up the patience for another. */
export interface Tries {
  refusals?: number;
  /** The vendor was away. */
  failures?: number;
  unauthorized?: number;
  ownFaults?: number;
  /** The send that a reaction or a quotation has begun to wait for. It waits for no later one. */
  awaits?: Id<"msg"> | null;
}

/** An entry in an inbound lane, whose file may still be with the vendor. */
export type Waiting = Entry<InboundMessage | InboundTap | InboundReaction | InboundUnsend> & Tries;

export const isFetched = (entry: Waiting): entry is Entry =>
  entry.inbound.kind !== "message" || entry.inbound.content.type !== "attachment";
