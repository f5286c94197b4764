import type { CallbackQuery, Message, MessageReactionUpdated, ReactionType, Update, User } from "@grammyjs/types";
import { storableText } from "@switchboard/shared/contract/text";
import type { Received } from "../channel.ts";
import type { Inbound, InboundMessage, Person } from "../inbound.ts";
import { amountOf, idOf, maybeIdOf, textOf } from "../untrusted.ts";
import { editId, tapId, wholeNumber } from "./ids.ts";
import { readContent } from "./read-content.ts";

// Reactions come only when asked for, and the list persists from whoever polled last.
export const ALLOWED_UPDATES = ["message", "edited_message", "callback_query", "message_reaction", "my_chat_member"];

const STUCK_REST_MS = 1000;

export function readUpdates(updates: Update[], cursor: string | null): Received {
  const received: Received = { kind: "received", inbound: [], cursor, ignored: 0, unreadable: 0 };
  for (const update of updates) {
    // The last one plus 1, not the highest ever: after a quiet week, ids restart at random.
    if (Number.isSafeInteger(update?.update_id)) received.cursor = String(update.update_id + 1);
    try {
      const inbound = readUpdate(update);
      if (inbound) received.inbound.push(inbound);
      else received.ignored++;
    } catch {
      received.unreadable++;
      received.unread ??= [];
      received.unread.push(JSON.stringify(update));
    }
  }
  // An update with no id cannot be confirmed until another follows, and Telegram would repeat it without pause.
  if (updates.length > 0 && received.cursor === cursor) received.restMs = STUCK_REST_MS;
  return received;
}

function readUpdate(update: Update): Inbound | undefined {
  const {
    message,
    edited_message: edited,
    callback_query: query,
    message_reaction: reaction,
    my_chat_member: member,
  } = update;
  if (message?.chat.type === "private") return readMessage(message, message.from);
  if (edited?.chat.type === "private") {
    const channelMessageId = editId(edited.message_id, update.update_id);
    return { ...readMessage(edited, edited.from), channelMessageId, editOf: wholeNumber(edited.message_id) };
  }
  if (query?.message?.chat.type === "private") return readTap(query, query.message.message_id);
  if (reaction?.chat.type === "private" && reaction.user) return readReaction(reaction, reaction.user);
  if (member?.chat.type === "private") {
    return {
      kind: member.new_chat_member.status === "kicked" ? "blocked" : "unblocked",
      person: readPerson(member.from),
    };
  }
  return undefined;
}

function readMessage(message: Message, from: User): InboundMessage {
  const { content, original } = readContent(message);
  return {
    kind: "message",
    person: readPerson(from),
    channelMessageId: wholeNumber(message.message_id),
    content,
    original,
    replyTo: amountOf(message.reply_to_message?.message_id)?.toString(),
    album: maybeIdOf(message.media_group_id),
    linkPayload: /^\/start\s+([\w-]{1,64})\s*$/.exec(message.text ?? "")?.[1],
  };
}

function readTap({ id, from, data = "" }: CallbackQuery, messageId: number): Inbound {
  const [message = "", key = ""] = storableText(data).split(":");
  return {
    kind: "tap",
    person: readPerson(from),
    channelMessageId: tapId(messageId, idOf(id)),
    message,
    key,
    on: wholeNumber(messageId),
  };
}

function readReaction(reaction: MessageReactionUpdated, user: User): Inbound {
  // Custom emoji and paid reactions have no character of their own.
  const emojiOf = (type: ReactionType) =>
    type.type === "emoji" ? storableText(type.emoji) : `[${storableText(type.type)}]`;
  const [before, after] = [reaction.old_reaction.map(emojiOf), reaction.new_reaction.map(emojiOf)];
  return {
    kind: "reaction",
    person: readPerson(user),
    to: wholeNumber(reaction.message_id),
    added: after.filter((emoji) => !before.includes(emoji)),
    removed: before.filter((emoji) => !after.includes(emoji)),
  };
}

function readPerson(user: User): Person {
  const id = wholeNumber(user.id);
  return {
    // A private chat's id is its user's.
    recipient: id,
    displayName: [textOf(user.first_name), textOf(user.last_name)].filter(Boolean).join(" ") || undefined,
    address: { user_id: id, username: textOf(user.username) },
  };
}
