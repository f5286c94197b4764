import type { InlineKeyboardButton, Message, ReactionType, Chat as TelegramChat, User } from "@grammyjs/types";
import { findMessage } from "./chats.ts";
import { fileFields, livePhotoFields } from "./file-shapes.ts";
import type { Bot, Button, Chat, ChatMessage, Person, Tap } from "./model.ts";
import type { UpdateBody } from "./updates.ts";

type PrivateMessage = Message & { chat: TelegramChat.PrivateChat; from: User };

export function botUser(bot: Bot): User {
  return { id: bot.id, is_bot: true, first_name: bot.name, username: bot.username };
}

export function telegramMessage(bot: Bot, chat: Chat, message: ChatMessage): PrivateMessage {
  const shape = withoutReply(bot, chat.person, message);
  const repliedTo = findMessage(chat, message.reply_to);
  if (repliedTo) shape.reply_to_message = { ...withoutReply(bot, chat.person, repliedTo), reply_to_message: undefined };
  return shape;
}

export function blockUpdate(bot: Bot, person: Person, blocked: boolean, date: number): UpdateBody {
  const member = { status: "member", user: botUser(bot) } as const;
  const kicked = { status: "kicked", user: botUser(bot), until_date: 0 } as const;
  return {
    my_chat_member: {
      chat: privateChat(person),
      from: personUser(person),
      date,
      old_chat_member: blocked ? member : kicked,
      new_chat_member: blocked ? kicked : member,
    },
  };
}

export function tapUpdate(bot: Bot, chat: Chat, message: ChatMessage, tap: Tap): UpdateBody {
  const inaccessible = { chat: privateChat(chat.person), message_id: message.id, date: 0 } as const;
  return {
    callback_query: {
      id: tap.id,
      from: personUser(chat.person),
      message: message.deleted ? inaccessible : telegramMessage(bot, chat, message),
      chat_instance: `${bot.id}${chat.person.id}`,
      data: tap.data,
    },
  };
}

/** `message` still has the old reaction. */
export function reactionUpdate(
  person: Person,
  message: ChatMessage,
  emoji: string | undefined,
  date: number,
): UpdateBody {
  const list = (each?: string) => (each === undefined ? [] : [{ type: "emoji", emoji: each } as ReactionType]);
  return {
    message_reaction: {
      chat: privateChat(person),
      message_id: message.id,
      user: personUser(person),
      date,
      old_reaction: list(message.reactions?.person),
      new_reaction: list(emoji),
    },
  };
}

function withoutReply(bot: Bot, person: Person, message: ChatMessage): PrivateMessage {
  const { text, entities, file, keyboard } = message;
  return {
    message_id: message.id,
    from: message.from === "bot" ? botUser(bot) : personUser(person),
    chat: privateChat(person),
    date: message.date,
    edit_date: message.editDate,
    media_group_id: message.album,
    ...(file
      ? { ...(message.live ? livePhotoFields(file) : fileFields(file)), caption: text, caption_entities: entities }
      : { text, entities }),
    ...message.card,
    external_reply: message.external_reply as Message["external_reply"],
    reply_markup: keyboard && { inline_keyboard: keyboard.map((row) => row.map(inlineButton)) },
  };
}

function inlineButton({ label, data = "", url }: Button): InlineKeyboardButton {
  return url === undefined ? { text: label, callback_data: data } : { text: label, url };
}

function personUser(person: Person): User {
  return { id: person.id, is_bot: false, first_name: person.name, username: person.username, language_code: "en" };
}

function privateChat(person: Person): TelegramChat.PrivateChat {
  return { id: person.id, type: "private", first_name: person.name, username: person.username };
}
