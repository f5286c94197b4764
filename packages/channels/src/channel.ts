import type { Abilities } from "@switchboard/shared/contract/capabilities";
import type { Content, SentContent } from "@switchboard/shared/contract/content";
import type { Contact, Sender } from "@switchboard/shared/contract/resources";
import type { Refusal } from "@switchboard/shared/contract/service-error";

/** One vendor. Its types and ids mean nothing outside its folder, and nothing it returns holds a credential. */
export interface Channel {
  /** What it can show and do. Refusals follow from the same data, so the two cannot disagree. */
  abilities: Abilities;
  /** Whether a new sender's budget for new contacts starts low and grows. */
  warmsUp: boolean;
  /** The person that an address written by an agent stands for, or what is wrong with it. */
  readAddress(address: string): Person | { problem: string };
  /** Who the credentials belong to. */
  identify(credentials: string, signal: AbortSignal): Promise<Identity | Trouble>;
  /** Waits for what came after `cursor`. Passing a cursor confirms everything before it to the vendor. */
  receive(credentials: string, cursor: string | null, signal: AbortSignal): Promise<Received | Trouble>;
  /** Why the channel cannot show this content, if it cannot. */
  refuse(content: SentContent): Refusal | undefined;
  send(credentials: string, message: Outbound, signal: AbortSignal): Promise<SendOutcome>;
  /** Where a person opens a chat with a sender, joining an app on the way if there is a code. */
  link(address: SenderAddress, joinCode?: string): string;
  close(): Promise<void>;
}

type SenderAddress = Omit<Sender["address"], "link">;

interface Identity {
  kind: "identity";
  vendorId: string;
  displayName: string;
  address: SenderAddress;
}

export type Trouble =
  | { kind: "unauthorized" }
  /** The call had no effect. `waitMs` is the vendor's own request, if it made one. */
  | { kind: "unavailable"; reason: string; waitMs?: number };

export interface Person {
  /** What a send to this person is addressed to. */
  recipient: string;
  displayName: string | undefined;
  address: Contact["address"];
}

export interface InboundMessage {
  kind: "message";
  person: Person;
  channelMessageId: string;
  content: Content;
  /** The channel's id of the message that this one quotes. */
  replyTo?: string;
  /** The payload of the link that opened the chat. */
  linkPayload?: string;
}

export type Inbound = InboundMessage | { kind: "blocked" | "unblocked"; person: Person };

export interface Received {
  kind: "received";
  inbound: Inbound[];
  cursor: string | null;
  /** Updates from group chats, and updates that could not be read. */
  ignored: number;
  unreadable: number;
}

export interface Outbound {
  recipient: string;
  content: SentContent;
  replyTo?: string;
}

export type SendOutcome =
  | { kind: "accepted"; channelMessageId: string }
  | { kind: "refused"; refusal: Refusal }
  /** The person may have the message. Channels take no idempotency key, so it must not be repeated blindly. */
  | { kind: "unknown"; reason: string }
  | Trouble;
