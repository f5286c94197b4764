import type { Content, MediaKind } from "@switchboard/shared/contract/content";
import type { Contact, Message } from "@switchboard/shared/contract/resources";

// What channels report, in no vendor's terms. Plain data whose text can be stored: it may wait in a lane.

/** Whom a chat is with: a person, or a group as a whole. */
export interface Person {
  /** What a send to this person is addressed to. */
  recipient: string;
  /** An address that finds them too, such as the phone of someone known by a user id. It may equal `recipient`. */
  alias?: string;
  /** Set where a person can have other addresses, even if this names none. */
  hasAliases?: boolean;
  /** Other ways in which the channel may spell `alias`. */
  spellings?: string[];
  /** The addresses that they had until now. */
  formerly?: string[];
  /** Where to send replies, for a channel that does not go by `recipient` alone. */
  thread?: string;
  displayName: string | undefined;
  address: Contact["address"];
  isGroup?: boolean;
  isBot?: boolean;
}

/** A thread or a topic of a chat. */
export interface Topic {
  id: string;
  title?: string;
  /** Whether it is one line of talk, so that all of it is for the bot once that is addressed there. A forum's topic is not. */
  continues?: boolean;
}

/** Where something happened. */
interface Placed {
  person: Person;
  /** In a group: who did it. */
  author?: Person;
  /** For what concerns a stored message, the channel may leave this out. */
  topic?: Topic;
}

/** Among a message's `addressees`: it is for the bot without naming it, as a command or a reply is. */
export const ANY_BOT = "*";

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

export interface InboundMessage extends Placed {
  kind: "message";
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
  /** When the person wrote it, for a channel that may tell us much later. */
  writtenAt?: number;
  /** `readChoice` of the text, on a channel where buttons may be numbered. */
  choice?: string;
  /** In a group: whom it mentions, replies to or commands, each by the channel's id, username or handle. */
  addressees?: string[];
}

export interface InboundTap extends Placed {
  kind: "tap";
  channelMessageId: string;
  /** Our id of the message with the buttons and the button's key, as the contact's client claims them. */
  message: string;
  key: string;
  /** The channel's id of what was tapped. */
  on: string;
  writtenAt?: number;
  /** What to store if the button is on no message of ours. Without it such a tap is dropped. */
  otherwise?: Content;
}

export interface InboundReaction extends Placed {
  kind: "reaction";
  /** The channel's id of the message. */
  to: string;
  added: string[];
  removed: string[];
  /**
   * The channel's id of this change, where a message bears one reaction of the person's. What is added then replaces
   * it; with nothing added it is removed, unless `removed` names another. A repeat of the id does nothing.
   */
  sole?: string;
}

/** The person took a message back. */
export interface InboundUnsend extends Placed {
  kind: "unsend";
  /** The channel's id of the message. Ids that go on from it with `#` or `@` are its parts and versions. */
  of: string;
}

/**
 * `renamed` says only that the person has a new `recipient`, and `changed` that the chat or its topic is as given.
 * A group has `blocked` the sender when it has removed it.
 */
interface InboundSign extends Placed {
  kind: "blocked" | "unblocked" | "typing_started" | "typing_stopped" | "renamed" | "changed";
}

/** Who is in a group. With `isWhole`, whoever is not among `joined` has left. */
export interface InboundMembers extends Placed {
  kind: "members";
  joined: Person[];
  left: Person[];
  isWhole?: boolean;
}

/** The person told the channel to stop the sender's marketing, or to resume it. */
interface InboundMarketingChoice extends Placed {
  kind: "marketing";
  wanted: boolean;
  chosenAt: number;
}

export type Inbound =
  InboundMessage | InboundTap | InboundReaction | InboundUnsend | InboundSign | InboundMembers | InboundMarketingChoice;
