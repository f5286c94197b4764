import type { Message, Chat as TelegramChat, User } from "@grammyjs/types";
import type { Bot, Chat, ChatMessage, Person } from "./model.ts";
import type { UpdateBody } from "./updates.ts";

type PrivateMessage = Message & { chat: TelegramChat.PrivateChat; from: User };

export function botUser(bot: Bot): User {
  return { id: bot.id, is_bot: true, first_name: bot.name, username: bot.username };
}

export function telegramMessage(bot: Bot, chat: Chat, message: ChatMessage): PrivateMessage {
  const shape = withoutReply(bot, chat.person, message);
  const repliedTo = message.reply_to === undefined ? undefined : chat.messages[message.reply_to - 1];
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

function withoutReply(bot: Bot, person: Person, message: ChatMessage): PrivateMessage {
  return {
    message_id: message.id,
    from: message.from === "bot" ? botUser(bot) : personUser(person),
    chat: privateChat(person),
    date: message.date,
    text: message.text,
    entities: message.entities,
  };
}

function personUser(person: Person): User {
  return { id: person.id, is_bot: false, first_name: person.name, username: person.username, language_code: "en" };
}

function privateChat(person: Person): TelegramChat.PrivateChat {
  return { id: person.id, type: "private", first_name: person.name, username: person.username };
}
