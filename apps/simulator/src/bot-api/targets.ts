import { badRequest, forbidden, migrated } from "../http/bot-api-errors.ts";
import { findMessage } from "../world/chats.ts";
import type { Chat, ChatMessage } from "../world/model.ts";
import type { Call } from "./call.ts";

/** The chat that `chat_id` names. */
export function writableChat({ bot, params }: Call): Chat {
  const chatId = params.string("chat_id");
  if (chatId === "") throw badRequest("chat_id is empty");
  const chat = /^-?\d+$/.test(chatId) ? bot.chats.get(Number(chatId)) : undefined;
  if (!chat) throw badRequest("chat not found");
  const { group } = chat.person;
  if (group?.movedTo) throw migrated(group.movedTo);
  if (group && chat.blocked)
    throw forbidden(`bot was kicked from the ${group.supergroup ? "supergroup" : "group"} chat`);
  if (chat.blocked) throw forbidden("bot was blocked by the user");
  if (chat.messages.length === 0 && !group) throw forbidden("bot can't initiate conversation with a user");
  return chat;
}

/** The message that `chat_id` and `message_id` name. */
export function targetMessage(call: Call, verb: "edit" | "delete" | "react"): { chat: Chat; message: ChatMessage } {
  const chat = writableChat(call);
  const message = findMessage(chat, call.params.integer("message_id", 0));
  if (!message) throw badRequest(`message to ${verb} not found`);
  return { chat, message };
}

/** The topic that `message_thread_id` names. A forum's General topic has no id that works. */
export function targetTopic({ params }: Call, chat: Chat): number | undefined {
  const id = params.integer("message_thread_id", 0) || undefined;
  if (id !== undefined && findMessage(chat, id)?.topic !== id) throw badRequest("message thread not found");
  return id;
}
