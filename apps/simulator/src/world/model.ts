import type { MessageEntity, Update } from "@grammyjs/types";

export interface Person {
  id: number;
  name: string;
  username?: string;
}

export interface FormattedText {
  text: string;
  entities?: MessageEntity[];
}

export interface ChatMessage extends FormattedText {
  /** Counts from 1 in each chat, over both directions. */
  id: number;
  from: "person" | "bot";
  /** Unix seconds. */
  date: number;
  reply_to?: number;
}

export interface Chat {
  person: Person;
  blocked: boolean;
  /** The message with id N is at index N - 1. */
  messages: ChatMessage[];
}

export interface PendingUpdate {
  update: Update;
  createdAtMs: number;
}

export interface BotSettings {
  token: string;
  /** Empty means Telegram's default set. */
  allowedUpdates: string[];
  /** Empty means no webhook. */
  webhookUrl: string;
}

export interface BotRecord extends BotSettings {
  id: number;
  username: string;
  name: string;
  nextUpdateId: number;
  lastUpdateAtMs?: number;
  /** Not yet confirmed, oldest first. */
  pending: PendingUpdate[];
}

export interface Bot extends BotRecord {
  /** By user id, which is also a private chat's id. */
  chats: Map<number, Chat>;
}

export interface State {
  /** In order of creation. */
  bots: Map<number, Bot>;
  people: Map<number, Person>;
}
