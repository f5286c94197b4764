import type { MessageEntity, Update } from "@grammyjs/types";
import type { FileKind } from "../files/samples.ts";

/** Whom a chat is with. A group has a negative id. */
export interface Person {
  id: number;
  name: string;
  username?: string;
  /** Another bot, played by a script. */
  is_bot?: boolean;
  group?: Group;
}

/** Each group has one bot in it. */
export interface Group {
  supergroup: boolean;
  forum: boolean;
  /** Of the bot. */
  admin: boolean;
  privacy: boolean;
  /** The supergroup that it became. */
  movedTo?: number;
}

export interface FormattedText {
  text: string;
  entities?: MessageEntity[];
}

export interface ChatFile {
  /** Its `file_id`, and its name in the file store. */
  id: string;
  kind: FileKind;
  mime_type: string;
  filename?: string;
  size: number;
  width?: number;
  height?: number;
  duration?: number;
  /** What a sticker stands for. */
  emoji?: string;
}

export interface Button {
  label: string;
  data?: string;
  url?: string;
}

/** With a file, `text` is the caption. */
export interface Content extends Partial<FormattedText> {
  file?: ChatFile;
  album?: string;
  /** A location, a contact or the like, under its name and in its shape in Telegram's `Message`. */
  card?: Record<string, object>;
  /** What it answers in another chat, in Telegram's shape. */
  external_reply?: object;
  /** Its picture is a live photo's. */
  live?: boolean;
  keyboard?: Button[][];
  reply_to?: number;
  /** In a group: who wrote it. For an anonymous admin that is the group. */
  author?: Omit<Person, "group">;
  /** The id of the message that opened its topic. */
  topic?: number;
  /** What Telegram itself says, such as that someone joined, in the shape of its `Message`. */
  notice?: Record<string, unknown>;
  /** Privacy mode kept it from the bot. */
  unheard?: boolean;
}

export interface ChatMessage extends Content {
  /** Counts from 1 in each chat, over both directions. */
  id: number;
  from: "person" | "bot";
  /** Unix seconds. */
  date: number;
  editDate?: number;
  /** A deleted message keeps its place, so that its id is never used again. */
  deleted?: boolean;
  reactions?: { person?: string; bot?: string };
}

export interface Tap {
  /** The callback query's id. */
  id: string;
  messageId: number;
  data: string;
  atMs: number;
  answer?: { text?: string };
}

/** The bot's chat actions, such as typing, and its drafts. */
export interface Activity {
  count: number;
  current?: { action: string; untilMs: number };
  draft?: FormattedText & { id: number; untilMs: number };
}

export interface Chat {
  person: Person;
  blocked: boolean;
  /** The message with id N is at index N - 1. */
  messages: ChatMessage[];
  taps: Map<string, Tap>;
  activity: Activity;
  /** Counts the changes since the start, for readers who wait for any of them. */
  revision: number;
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
  /** Indexes of what the chats hold, by the ids with which a bot asks. */
  files: Map<string, { botId?: number; userId?: number; file: ChatFile }>;
  taps: Map<string, { botId: number; userId: number; tap: Tap }>;
  /** All that lines and numbers keep; see phones/table.ts. */
  tables: Map<string, { rows: Map<string, unknown>; revision: number }>;
}

export function emptyChat(person: Person): Chat {
  return { person, blocked: false, messages: [], taps: new Map(), activity: { count: 0 }, revision: 0 };
}
