import { findMessage } from "./chats.ts";
import type { Bot, Chat, ChatMessage } from "./model.ts";

/** Whether the bot gets a message. In privacy mode a plain mention is lost, which is the worst that Telegram's docs allow. */
export function isHeard(bot: Bot, chat: Chat, message: ChatMessage): boolean {
  const { group } = chat.person;
  if (!group) return true;
  if (chat.blocked) return false;
  if (group.admin || !group.privacy || message.notice) return true;
  const command = /^\/\w+(?:@(\w+))?/.exec(message.text ?? "");
  if (command) return (command[1] ?? bot.username).toLowerCase() === bot.username.toLowerCase();
  return findMessage(chat, message.reply_to)?.from === "bot";
}
