import type { Change } from "./changes.ts";
import type { Activity, Bot, Button, Chat, ChatMessage } from "./model.ts";

/** Undefined for a deleted message too. */
export function findMessage(chat: Chat | undefined, id: number | undefined): ChatMessage | undefined {
  const message = id === undefined ? undefined : chat?.messages[id - 1];
  return message?.deleted ? undefined : message;
}

/** By its label, or else by its data. */
export function findButton({ keyboard = [] }: ChatMessage, wanted: string): Button | undefined {
  const buttons = keyboard.flat();
  return buttons.find(({ label }) => label === wanted) ?? buttons.find(({ data }) => data === wanted);
}

/** Adds the message, or replaces the one with its id. */
export function messageChange(bot: Bot, chat: Chat, message: ChatMessage): Change {
  return { type: "message", botId: bot.id, userId: chat.person.id, message };
}

export function activityChange(bot: Bot, chat: Chat, activity: Activity): Change {
  return { type: "activity", botId: bot.id, userId: chat.person.id, activity };
}
