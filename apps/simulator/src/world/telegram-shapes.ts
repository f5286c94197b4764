import type {
  ChatMember,
  InlineKeyboardButton,
  Message,
  ReactionType,
  Chat as TelegramChat,
  User,
} from "@grammyjs/types";
import { findMessage } from "./chats.ts";
import { fileFields, livePhotoFields } from "./file-shapes.ts";
import type { Bot, Button, Chat, ChatMessage, Person, Tap } from "./model.ts";
import type { UpdateBody } from "./updates.ts";

type ChatOf = TelegramChat.PrivateChat | TelegramChat.GroupChat | TelegramChat.SupergroupChat;
type WrittenMessage = Message & { chat: ChatOf; from: User };

/** Whoever manages every group. */
export const OWNER: Person = { id: 1, name: "Owner" };
const ANONYMOUS_ADMIN: User = { id: 1087968824, is_bot: true, first_name: "Group", username: "GroupAnonymousBot" };

export function botUser(bot: Bot): User {
  return { id: bot.id, is_bot: true, first_name: bot.name, username: bot.username };
}

export function telegramMessage(bot: Bot, chat: Chat, message: ChatMessage): WrittenMessage {
  const shape = withoutReply(bot, chat.person, message);
  // In a forum, what answers nothing is a reply to the opening of its topic.
  const opening = chat.person.group && message.topic !== message.id ? message.topic : undefined;
  const repliedTo = findMessage(chat, message.reply_to ?? opening);
  if (repliedTo) shape.reply_to_message = { ...withoutReply(bot, chat.person, repliedTo), reply_to_message: undefined };
  return shape;
}

export function blockUpdate(bot: Bot, person: Person, blocked: boolean, date: number): UpdateBody {
  const member = { status: "member", user: botUser(bot) } as const;
  const kicked = { status: "kicked", user: botUser(bot), until_date: 0 } as const;
  return {
    my_chat_member: {
      chat: chatOf(person),
      from: personUser(person),
      date,
      old_chat_member: blocked ? member : kicked,
      new_chat_member: blocked ? kicked : member,
    },
  };
}

export function membershipUpdate(
  bot: Bot,
  { person, blocked }: Chat,
  was: "left" | "member",
  date: number,
): UpdateBody {
  const as = (status: string) => ({ status, user: botUser(bot) }) as ChatMember;
  const status = blocked ? "left" : person.group?.admin ? "administrator" : "member";
  return {
    my_chat_member: {
      chat: chatOf(person),
      from: personUser(OWNER),
      date,
      old_chat_member: as(was),
      new_chat_member: as(status),
    },
  };
}

export function tapUpdate(bot: Bot, chat: Chat, message: ChatMessage, tap: Tap, by: Person): UpdateBody {
  const inaccessible = { chat: chatOf(chat.person), message_id: message.id, date: 0 } as const;
  return {
    callback_query: {
      id: tap.id,
      from: personUser(by),
      message: message.deleted ? inaccessible : telegramMessage(bot, chat, message),
      chat_instance: `${bot.id}${chat.person.id}`,
      data: tap.data,
    },
  };
}

/** `message` still has the old reaction. */
export function reactionUpdate(
  person: Person,
  by: Person,
  message: ChatMessage,
  emoji: string | undefined,
  date: number,
): UpdateBody {
  const list = (each?: string) => (each === undefined ? [] : [{ type: "emoji", emoji: each } as ReactionType]);
  return {
    message_reaction: {
      chat: chatOf(person),
      message_id: message.id,
      user: personUser(by),
      date,
      old_reaction: list(message.reactions?.person),
      new_reaction: list(emoji),
    },
  };
}

function withoutReply(bot: Bot, person: Person, message: ChatMessage): WrittenMessage {
  const { text, entities, file, keyboard, topic, author = person } = message;
  const isAnonymous = message.from === "person" && author.id < 0;
  return {
    message_id: message.id,
    from: message.from === "bot" ? botUser(bot) : isAnonymous ? ANONYMOUS_ADMIN : personUser(author),
    sender_chat: isAnonymous ? chatOf(person) : undefined,
    // A chain of replies in a supergroup has a thread too.
    message_thread_id: topic ?? (person.group?.supergroup ? message.reply_to : undefined),
    is_topic_message: topic === undefined ? undefined : true,
    chat: chatOf(person),
    date: message.date,
    edit_date: message.editDate,
    media_group_id: message.album,
    ...(file
      ? { ...(message.live ? livePhotoFields(file) : fileFields(file)), caption: text, caption_entities: entities }
      : { text, entities }),
    ...message.card,
    ...message.notice,
    external_reply: message.external_reply as Message["external_reply"],
    reply_markup: keyboard && { inline_keyboard: keyboard.map((row) => row.map(inlineButton)) },
  };
}

function inlineButton({ label, data = "", url }: Button): InlineKeyboardButton {
  return url === undefined ? { text: label, callback_data: data } : { text: label, url };
}

export function personUser(person: Person): User {
  return {
    id: person.id,
    is_bot: person.is_bot ?? false,
    first_name: person.name,
    username: person.username,
    language_code: "en",
  };
}

function chatOf(person: Person): ChatOf {
  const { id, name: title, group } = person;
  if (group)
    return group.supergroup
      ? { id, type: "supergroup", title, is_forum: group.forum || undefined }
      : { id, type: "group", title };
  return { id: person.id, type: "private", first_name: person.name, username: person.username };
}
