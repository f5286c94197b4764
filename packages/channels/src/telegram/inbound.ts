import type {
  CallbackQuery,
  MaybeInaccessibleMessage,
  Message,
  MessageReactionUpdated,
  ReactionType,
  Update,
} from "@grammyjs/types";
import { storableText } from "@switchboard/shared/contract/text";
import type { Received } from "../channel.ts";
import type { Inbound, InboundMessage } from "../inbound.ts";
import { idOf, maybeIdOf } from "../untrusted.ts";
import { isChat, placeOf, readAddressees, readNotice, readTopic } from "./chats.ts";
import { editId, messageId, tapId } from "./ids.ts";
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
  if (message && isChat(message.chat)) return readNotice(message) ?? readMessage(message);
  if (edited && isChat(edited.chat)) {
    const read = readMessage(edited);
    return {
      ...read,
      channelMessageId: editId(read.channelMessageId, update.update_id),
      editOf: read.channelMessageId,
    };
  }
  if (query?.message && isChat(query.message.chat)) return readTap(query, query.message);
  if (reaction && isChat(reaction.chat) && (reaction.user || reaction.actor_chat)) return readReaction(reaction);
  if (member && isChat(member.chat)) {
    const { new_chat_member: now } = member;
    const isOut = ["kicked", "left"].includes(now.status) || (now.status === "restricted" && !now.is_member);
    return { kind: isOut ? "blocked" : "unblocked", person: placeOf(member.chat, member.from).person };
  }
  return undefined;
}

function readMessage(message: Message): InboundMessage {
  const { content, original } = readContent(message);
  const { chat, reply_to_message } = message;
  // In a forum, what answers nothing is given as a reply to its topic's opening.
  const quoted = reply_to_message?.forum_topic_created ? undefined : reply_to_message;
  const isDirect = chat.type === "private";
  return {
    kind: "message",
    ...placeOf(chat, message.from, message.sender_chat),
    topic: readTopic(message),
    channelMessageId: messageId(message.message_id, chat.id),
    content,
    original,
    replyTo: quoted && Number.isSafeInteger(quoted.message_id) ? messageId(quoted.message_id, chat.id) : undefined,
    addressees: isDirect ? undefined : readAddressees(message, quoted),
    album: maybeIdOf(message.media_group_id),
    linkPayload: isDirect ? /^\/start\s+([\w-]{1,64})\s*$/.exec(message.text ?? "")?.[1] : undefined,
  };
}

function readTap({ id, from, data = "" }: CallbackQuery, tapped: MaybeInaccessibleMessage): Inbound {
  const [message = "", key = ""] = storableText(data).split(":");
  const on = messageId(tapped.message_id, tapped.chat.id);
  return { kind: "tap", ...placeOf(tapped.chat, from), channelMessageId: tapId(on, idOf(id)), message, key, on };
}

function readReaction(reaction: MessageReactionUpdated): Inbound {
  // Custom emoji and paid reactions have no character of their own.
  const emojiOf = (type: ReactionType) =>
    type.type === "emoji" ? storableText(type.emoji) : `[${storableText(type.type)}]`;
  const [before, after] = [reaction.old_reaction.map(emojiOf), reaction.new_reaction.map(emojiOf)];
  return {
    kind: "reaction",
    ...placeOf(reaction.chat, reaction.user, reaction.actor_chat),
    to: messageId(reaction.message_id, reaction.chat.id),
    added: after.filter((emoji) => !before.includes(emoji)),
    removed: before.filter((emoji) => !after.includes(emoji)),
  };
}
