import type { PhoneMessage } from "../phones/chat.ts";

// What Slack and Discord have in common: a bot among people, with direct chats, channels and threads.

/** A Slack workspace or a Discord server, with its one bot. */
export interface Team {
  id: string;
  name: string;
  bot_user_id: string;
  bot_token: string;
  /** Slack's. */
  app_token?: string;
  /** Slack's scopes, or `MESSAGE_CONTENT` on Discord, that the bot lacks. */
  missing: string[];
  /** Nothing can connect a socket, and what happens meanwhile is told to nobody. */
  offline: boolean;
  /** Discord's: how many identifies are left today. */
  identifies_left?: number;
}

/** A direct chat or a channel. Its messages are those of the `PhoneChat` at its address. */
export interface Room {
  id: string;
  address: string;
}

export const CHANNEL = "channel-";
export const isChannel = ({ address }: Pick<Room, "address">) => address.startsWith(CHANNEL);

export interface Member {
  id: string;
  name: string;
  is_bot?: boolean;
}

/** Its `topic` is the id of the message that its thread hangs from, and `raw` its text in the vendor's markup. */
export interface TeamMessage extends PhoneMessage {
  writer: Member;
  /** What the vendor keeps with a bot's message, such as metadata or a nonce. */
  kept?: Record<string, unknown>;
}

/** Something that the vendor tells the bot's socket. */
export type Happened = { room: Room; message: TeamMessage; by: Member } & (
  | { kind: "written" | "deleted" }
  | { kind: "edited"; before: TeamMessage }
  | { kind: "reacted" | "unreacted"; emoji: string }
  | { kind: "tapped"; value: string }
);

/** A refusal by the vendor. `code` is Slack's `error` or Discord's `code`. */
export class VendorError extends Error {
  readonly code: string | number;
  readonly status: number;
  readonly retryAfter: number | undefined;

  constructor(code: string | number, status = 200, message = String(code), retryAfter?: number) {
    super(message);
    this.code = code;
    this.status = status;
    this.retryAfter = retryAfter;
  }
}
