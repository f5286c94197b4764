import type { InboundMessage, InboundReaction, InboundTap, InboundUnsend } from "@switchboard/channels/inbound";
import { findChosen } from "@switchboard/channels/text/numbered";
import type { Content } from "@switchboard/shared/contract/content";
import type { EventPayload } from "@switchboard/shared/contract/events";
import { newId } from "@switchboard/shared/contract/ids";
import type { EventDraft } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import {
  type ConversationIdentity,
  type ConversationState,
  toEventConversation,
} from "@switchboard/shared/store/conversations";
import { json } from "@switchboard/shared/store/database";
import { channelKey, insertMessages, type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { type Known, readKnown } from "./known.ts";
import { isMenu, isPick, wasShownBy } from "./menus.ts";
import { FirstAnswers } from "./once.ts";
import { takeBack } from "./unsend.ts";

const REMEMBERED_CHANGES = 20;

type Fetched = Omit<InboundMessage, "content"> & { content: Content; attachmentKey?: string };

/** Something a person did, with its conversation found and its file, if any, fetched. */
export interface Entry<Inbound = Fetched | InboundTap | InboundReaction | InboundUnsend> {
  conversation: ConversationState;
  inbound: Inbound;
  receivedAt: number;
}

interface Stored {
  events: EventDraft[][];
  /** The person's messages that they edited or took back. */
  changed: MessageRow[];
}

/** Stores entries in order, and gives the events of each. A repeat gives none, nor does what concerns no message of the app's. */
export async function storeEntries(tx: Transaction, entries: Entry[]): Promise<Stored> {
  const { sql } = tx;
  const known = await readKnown(sql, entries);
  const writing = new Writing(known, new Date(tx.now));
  const events = entries.map((entry) =>
    writing.write(entry).map((payload) => {
      const { conversation: scope, receivedAt } = entry;
      return Object.assign(payload, { scope, conversation: toEventConversation(scope, tx.now), receivedAt });
    }),
  );
  await writing.firstAnswers.store(tx);
  tx.send(insertMessages(sql, writing.added));
  for (const { id, content, original, attachment_key, edited_at } of writing.edited) {
    await sql`
      update messages set content = ${json(sql, content)}, original = ${json(sql, original)},
        attachment_key = ${attachment_key ?? null}, edited_at = ${iso(edited_at ?? tx.now)}
      where id = ${id}`;
  }
  for (const { id, channel_message_id = null, parts } of writing.proven) {
    await sql`
      update messages set status = 'sent', error = null, channel_message_id = ${channel_message_id},
        parts = ${json(sql, parts)}, updated_at = ${iso(tx.now)}
      where id = ${id} and status = 'failed'`;
  }
  for (const { id, reaction } of writing.reactedTo.values()) {
    await sql`update messages set reaction = ${json(sql, reaction)} where id = ${id}`;
  }
  const unsent: MessageRow[] = [];
  for (const { conversation, inbound } of entries) {
    if (inbound.kind === "unsend") unsent.push(...(await takeBack(tx, conversation, inbound.of)));
  }
  // One that was taken back within this very batch is never announced.
  const stands = (event: EventDraft) =>
    event.type !== "message.received" || !unsent.some(({ id }) => id === event.data.message.id);
  return { events: events.map((some) => some.filter(stands)), changed: [...writing.edited, ...unsent] };
}

class Writing {
  readonly added: MessageRow[] = [];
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

  write({ conversation, inbound }: Entry): EventPayload[] {
    if (inbound.kind === "unsend") return [];
    if (inbound.kind === "reaction") return this.#react(conversation, inbound);
    if (this.#find(conversation, inbound.channelMessageId)) return [];
    if (inbound.kind === "tap") return this.#tap(conversation, inbound);
    return inbound.editOf
      ? this.#edit(conversation, inbound)
      : this.#add(conversation, this.#asChoice(conversation, inbound));
  }

  /** A number or a label that answers numbered buttons, those that it quotes or else the open ones, is a tap. */
  #asChoice(conversation: ConversationIdentity, inbound: Fetched): Fetched {
    if (!inbound.choice || inbound.content.type !== "text") return inbound;
    const menu = inbound.replyTo ? this.#find(conversation, inbound.replyTo) : this.#known.menus.get(conversation.id);
    if (!menu || !isMenu(menu) || !(inbound.replyTo || wasShownBy(menu, inbound.writtenAt))) return inbound;
    const chosen = findChosen(buttonsOf(menu), inbound.choice);
    const content = chosen && replyOf(menu, chosen.key);
    return content && this.firstAnswers.take(conversation, menu) ? { ...inbound, content } : inbound;
  }

  #find({ id }: ConversationIdentity, channelMessageId: string | undefined): MessageRow | undefined {
    return channelMessageId === undefined ? undefined : this.#known.byChannelKey.get(channelKey(id, channelMessageId));
  }

  #add(
    conversation: ConversationIdentity,
    inbound: Omit<Fetched, "kind" | "person">,
    edited?: MessageRow,
  ): EventPayload[] {
    const message: MessageRow = {
      id: newId("msg", this.#now.getTime()),
      app_id: conversation.app_id,
      livemode: conversation.livemode,
      conversation_id: conversation.id,
      direction: "in",
      status: "received",
      content: inbound.content,
      channel_message_id: inbound.channelMessageId,
      reply_to: this.#find(conversation, inbound.replyTo)?.id,
      edit_of: edited?.id,
      album: inbound.album,
      original: inbound.original,
      attachment_key: inbound.attachmentKey,
      created_at: this.#now,
      updated_at: this.#now,
    };
    this.#known.byChannelKey.set(channelKey(conversation.id, inbound.channelMessageId), message);
    this.added.push(message);
    if (!isPick(inbound.content)) this.#known.menus.delete(conversation.id);
    return [{ type: "message.received", data: { message: toMessage(message) } }];
  }

  #edit(conversation: ConversationIdentity, inbound: Fetched): EventPayload[] {
    const { content, original, attachmentKey, editOf = "" } = inbound;
    const stored = this.#find(conversation, editOf);
    // On a shared sender it may have been written to another app. On the app's own, it is news.
    if (!stored) return conversation.livemode ? this.#add(conversation, { ...inbound, channelMessageId: editOf }) : [];
    // A channel may report an edit that changed nothing visible.
    if (stored.status !== "received" || JSON.stringify(stored.content) === JSON.stringify(content)) return [];
    // It may also report edits late, or twice.
    const edited_at = new Date(inbound.writtenAt ?? this.#now);
    if (stored.edited_at && stored.edited_at > edited_at) return [];
    const version = { ...stored, content, original, attachment_key: attachmentKey, edited_at };
    this.#known.byChannelKey.set(channelKey(conversation.id, editOf), version);
    this.edited.push(version);
    return this.#known.appsWantingEdits.has(conversation.app_id) ? this.#add(conversation, inbound, stored) : [];
  }

  #tap(
    conversation: ConversationIdentity,
    { channelMessageId, message: id, key, on, otherwise }: InboundTap,
  ): EventPayload[] {
    const message = this.#known.tapped.get(id);
    // A client can claim any data, so the button must be on a message of this very conversation.
    const content = message?.conversation_id === conversation.id && replyOf(message, key);
    if (content && !this.firstAnswers.take(conversation, message, on)) return [];
    if (content) return [...this.#prove(message, on), ...this.#add(conversation, { channelMessageId, content })];
    return otherwise ? this.#add(conversation, { channelMessageId, content: otherwise, replyTo: on }) : [];
  }

  /** Buttons are on a message's last part, so a tap proves that one whose outcome was unknown arrived whole. */
  #prove(message: MessageRow, lastPart: string): EventPayload[] {
    if (message.status !== "failed" || message.error?.channel_code !== "delivery_unknown") return [];
    const { parts, channel_message_id } = message;
    Object.assign(message, {
      status: "sent",
      error: null,
      channel_message_id: channel_message_id ?? lastPart,
      parts: parts && { total: parts.total, ids: [...parts.ids, lastPart] },
      updated_at: this.#now,
    });
    this.proven.push(message);
    return [{ type: "message.sent", data: { message: toMessage(message) } }];
  }

  #react(conversation: ConversationIdentity, inbound: InboundReaction): EventPayload[] {
    const target = this.#find(conversation, inbound.to);
    if (!target) return [];
    const message = target.id;
    const { added, removed } = inbound.sole ? this.#replaceReaction(target, inbound, inbound.sole) : inbound;
    return [
      ...removed.map((emoji) => ({ type: "reaction.removed", data: { message, emoji } }) as const),
      ...added.map((emoji) => ({ type: "reaction.added", data: { message, emoji } }) as const),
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

const buttonsOf = ({ plan }: MessageRow) => plan?.flatMap(({ buttons = [] }) => buttons) ?? [];

function replyOf(message: MessageRow, key: string): Content | undefined {
  const button = buttonsOf(message).find((candidate) => candidate.key === key);
  return button && { type: "button_reply", button_id: button.id, label: button.label, message: message.id };
}
