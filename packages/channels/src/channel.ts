import type { Readable } from "node:stream";
import type { Abilities } from "@switchboard/shared/contract/capabilities";
import type { SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import type { Sender } from "@switchboard/shared/contract/resources";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { Inbound, Person } from "./inbound.ts";
import type { RichText } from "./text/rich-text.ts";

/** One vendor. Its types and ids mean nothing outside its folder, and nothing it returns holds a credential. */
export interface Channel {
  abilities: Abilities;
  /** Whether a new sender's budget for new contacts starts low and grows. */
  warmsUp: boolean;
  /** The person that an address written by an agent stands for, or what is wrong with it. */
  readAddress(address: string): Person | { problem: string };
  /** Where a person opens a chat with a sender, joining an app on the way if there is a code. */
  link(address: SenderAddress, joinCode?: string): string;
  /** Who the credentials belong to. */
  identify(credentials: string, signal: AbortSignal): Promise<Identity | Trouble>;
  /** Whether the vendor is known to push the updates to another program. Asking does not disturb `receive`. */
  isDiverted?(credentials: string, signal: AbortSignal): Promise<boolean>;

  /** Waits for what came after `cursor`. Passing a cursor confirms everything before it to the vendor. */
  receive(credentials: string, poll: Poll, signal: AbortSignal): Promise<Received | Trouble>;
  /** Does what the vendor expects once these are stored, such as ending a tapped button's spinner. Best effort. */
  acknowledge?(credentials: string, inbound: Inbound[], signal: AbortSignal): Promise<void>;
  download(credentials: string, reference: string, signal: AbortSignal): Promise<Download | Trouble>;

  /** Throws `unsupported_content` if the content cannot be shown as it is, or, with `auto`, in any way. No I/O. */
  plan(content: SentContent, materials: Materials, auto: boolean): Plan;
  send(chat: Chat, outbound: Outbound, signal: AbortSignal): Promise<SendOutcome>;
  canEdit(before: Part, after: Part): boolean;
  /** These three are safe to repeat: what is already so counts as done. */
  edit(chat: Chat, shown: Shown, after: Part, signal: AbortSignal): Promise<ActionOutcome>;
  unsend(chat: Chat, shown: Shown, signal: AbortSignal): Promise<ActionOutcome>;
  showTyping(chat: Chat, signal: AbortSignal): Promise<ActionOutcome>;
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
  /** The call had no effect. `waitMs` is the vendor's own request, and `conflict` means that another program reads the bot. */
  | { kind: "unavailable"; reason: string; waitMs?: number; conflict?: boolean };

interface Poll {
  cursor: string | null;
  waitSeconds: number;
}

export interface Received {
  kind: "received";
  inbound: Inbound[];
  cursor: string | null;
  /** Updates from group chats, and updates that could not be read. */
  ignored: number;
  unreadable: number;
}

type Download = { kind: "stream"; stream: Readable } | { kind: "too_large" };

export interface FileFacts {
  id: Id<"file">;
  mime_type: string;
  size_bytes: number;
  filename: string | null;
  codec: string | null;
  width: number | null;
  height: number | null;
}

/** What content refers to, looked up beforehand. Each throws the caller's error for what does not exist. */
export interface Materials {
  /** The message being planned. */
  id: Id<"msg">;
  markdown(source: string): RichText;
  file(id: Id<"file">): FileFacts;
  channelMessageId(message: Id<"msg">): string;
}

export interface Chat {
  credentials: string;
  recipient: string;
  /** For `post`: a gate that froze may wake to find its message failed, and later ones sent. */
  mayWrite?: () => boolean;
}

interface Outbound {
  part: Part;
  replyTo?: string;
  /** The bytes of the part's file. */
  bytes?: Readable;
}

/** A part that the contact has been sent. */
export interface Shown {
  part: Part;
  channelMessageId: string;
}

export type ActionOutcome = { kind: "done" } | { kind: "refused"; refusal: Refusal } | Trouble;

export type SendOutcome =
  /** A reaction has no id of its own. */
  | { kind: "accepted"; channelMessageId: string | undefined }
  /** The person may have the message. Channels take no idempotency key, so it must not be repeated blindly. */
  | { kind: "unknown"; reason: string }
  | Exclude<ActionOutcome, { kind: "done" }>;
