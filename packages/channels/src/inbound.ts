import type { Content, MediaKind } from "@switchboard/shared/contract/content";
import type { Contact, Message } from "@switchboard/shared/contract/resources";

// What channels report, in no vendor's terms. Plain data whose text can be stored: it may wait in a lane.

export interface Person {
  /** What a send to this person is addressed to. */
  recipient: string;
  displayName: string | undefined;
  address: Contact["address"];
}

/** A file that is still with the vendor. */
export interface Attachment {
  type: "attachment";
  as: MediaKind | "voice";
  /** What to download it by, and what stays the same for the same file. */
  reference: string;
  key: string;
  caption?: string;
  filename?: string;
  mimeType?: string;
  sizeBytes?: number;
  durationSeconds?: number;
}

export interface InboundMessage {
  kind: "message";
  person: Person;
  /** Unique in the conversation. An edit has one of its own. */
  channelMessageId: string;
  content: Content | Attachment;
  /** The channel's ids of the message that this one quotes, and of the one that it is a new version of. */
  replyTo?: string;
  editOf?: string;
  album?: string;
  original?: Message["original"];
  /** The payload of the link that opened the chat. */
  linkPayload?: string;
}

export interface InboundTap {
  kind: "tap";
  person: Person;
  channelMessageId: string;
  /** Our id of the message with the buttons and the button's key, as the contact's client claims them. */
  message: string;
  key: string;
  /** The channel's id of what was tapped. */
  on: string;
}

export interface InboundReaction {
  kind: "reaction";
  person: Person;
  /** The channel's id of the message. */
  to: string;
  added: string[];
  removed: string[];
}

export type Inbound = InboundMessage | InboundTap | InboundReaction | { kind: "blocked" | "unblocked"; person: Person };
