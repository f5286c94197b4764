import type { Readable } from "node:stream";
import type { Abilities } from "@switchboard/shared/contract/capabilities";
import type { SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import type { Sender, SenderState } from "@switchboard/shared/contract/resources";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { TemplateDraft } from "@switchboard/shared/contract/templates";
import type { HookRequest, Pushed } from "./hooks.ts";
import type { Inbound, Person } from "./inbound.ts";
import type { News, Receipt, VendorTemplate } from "./news.ts";
import type { RichText } from "./text/rich-text.ts";

/** One vendor. Its types and ids mean nothing outside its folder, and nothing it returns holds a credential. */
export interface Channel {
  traits: Traits;
  /** With no state, what the channel can do at best. */
  abilities(state?: SenderState | null, chat?: Pick<Chat, "topic">): Abilities;
  /** The person that an address written by an agent stands for, or what is wrong with it. */
  readAddress(address: string): Person | { problem: string };
  /** Where a person opens a chat with a sender, joining an app on the way if there is a code. */
  link(address: SenderAddress, joinCode?: string): string;
  /** Who the credentials belong to. It changes nothing, so it also tells whether an outage is over. */
  identify(credentials: string, signal: AbortSignal): Promise<Identity | ChannelFailure>;
  /** Which of these senders the credentials lead to, for a vendor whose `vendorId` can change. */
  recognize?<T extends KnownSender>(
    credentials: string,
    known: T[],
    signal: AbortSignal,
  ): Promise<T[] | ChannelFailure>;
  /** Whether the vendor is known to push the updates to another program. Asking does not disturb `source`. */
  isDiverted?(credentials: string, signal: AbortSignal): Promise<boolean>;

  source: Source;
  /** For a vendor that keeps history: this cursor, made to pass over whatever people wrote before `time`. */
  skipUntil?(cursor: string, time: number): string;
  /** Reads once more an update that could not be read. No I/O. */
  reread?(credentials: string, update: string, now: number): Received;
  /** Does what the vendor expects once these are stored, such as ending a tapped button's spinner. Best effort. */
  acknowledge?(credentials: string, inbound: Inbound[], signal: AbortSignal): Promise<void>;
  download(credentials: string, reference: string, signal: AbortSignal): Promise<Download | ChannelFailure>;
  hooks?: Hooks;
  /** Asks the vendor how the sender stands. It runs beside `source`, so it never holds up a message. */
  checkUp?: { everyMs: number; ask(credentials: string, signal: AbortSignal): Promise<Findings | ChannelFailure> };

  /** Throws `unsupported_content` if the content cannot be shown as it is, or, with `auto`, in any way. No I/O. */
  plan(content: SentContent, resources: PlanResources, auto: boolean): Plan;
  send(chat: Chat, outbound: Outbound, signal: AbortSignal): Promise<SendOutcome>;
  /** After a lost answer: the channel's ids of what in the chat could be this part, oldest first. */
  lookFor?(
    chat: Chat,
    sent: Pick<Outbound, "part" | "ref">,
    since: number,
    signal: AbortSignal,
  ): Promise<Sightings | ChannelFailure>;
  /** Asked only where `abilities` allow. An edit or unsend is safe to repeat: what is already so counts as done. */
  changes?: {
    canEdit(before: Part, after: Part): boolean;
    edit(chat: Chat, shown: Shown, after: Part, signal: AbortSignal): Promise<ActionOutcome>;
    unsend(chat: Chat, shown: Shown, signal: AbortSignal): Promise<ActionOutcome>;
  };
  /** Takes away the buttons that answer, and leaves those that are links. Safe to repeat. */
  removeButtons?(chat: Chat, shown: Shown, signal: AbortSignal): Promise<ActionOutcome>;
  /** `latest` is the channel's id of the person's last message. It is looked up only for a channel with `markRead`. */
  showTyping(chat: Chat, latest: string | undefined, signal: AbortSignal): Promise<ActionOutcome>;
  /** Shows a text that is still being written, or as much of its end as fits, in place of the draft with this `id`. */
  showDraft?(chat: Chat, draft: { id: number; text: RichText }, signal: AbortSignal): Promise<ActionOutcome>;
  markRead?(chat: Chat, latest: string, signal: AbortSignal): Promise<ActionOutcome>;
  submitTemplate?(credentials: string, draft: TemplateDraft, signal: AbortSignal): Promise<Submitted>;
  close(): Promise<void>;
}

/** How a vendor's updates reach us. */
type Source =
  /** We ask for what came after `cursor`. Passing a cursor confirms everything before it to the vendor. */
  | { kind: "poll"; poll(credentials: string, poll: Poll, signal: AbortSignal): Promise<Received | ChannelFailure> }
  /** The vendor calls our `hooks`. This reads the payloads that were stored, oldest first. No I/O. */
  | { kind: "webhook"; read(credentials: string, payloads: string[], now: number): Omit<Received, "kind" | "cursor"> }
  /**
   * We keep a connection open. The generator is resumed only once what it gave is committed, so that is where to
   * acknowledge. After a failure, or if it ends, a new one is started from the committed cursor.
   */
  | {
      kind: "socket";
      listen(
        credentials: string,
        from: Listening,
        signal: AbortSignal,
      ): AsyncGenerator<Received | ChannelFailure, void>;
    };

/** For a vendor that calls us, at `/hooks/<channel>/<sender id>`. */
export interface Hooks {
  /** Asks the vendor to call `url`. Safe to repeat. */
  subscribe(credentials: string, url: string, signal: AbortSignal): Promise<ActionOutcome>;
  /** What the sender's owner must give the vendor, besides the address, if we cannot. */
  verifyToken?(credentials: string): string;
  /** The answer to the vendor's GET, or nothing if it is not the vendor's. */
  handshake?(credentials: string, query: Record<string, unknown>): string | undefined;
  isGenuine(credentials: string, request: HookRequest): boolean;
  /** Cuts a genuine body into what is worth storing. Throws if it is not of the vendor's shape at all. */
  split(body: Buffer): Pushed[];
}

/** How a channel differs, as data for rules that name no vendor. */
interface Traits {
  /** Whether a new sender's budget for new contacts starts low and grows. */
  warmsUp?: boolean;
  /** Whether a person must have written, or have their consent recorded, before a message goes to them. */
  needsConsent?: boolean;
  /** For how long after a person wrote they may be sent more than the parts marked `anytime`. */
  windowMs?: number;
  /** Set if the channel gives receipts or has `lookFor`: how long to seek proof of a send whose answer was lost. */
  proofWaitMs?: number;
  /** How long a typing indicator shows unless it is renewed. */
  typingLastsMs: number;
  /** Whether a chat can have threads or topics. */
  threads?: boolean;
  /** Whether it says which writers in a group are bots. */
  tellsBots?: boolean;
  /** If the vendor may keep a group's talk from the sender: what to do about that. */
  privacyMode?: string;
}

type SenderAddress = Omit<Sender["address"], "link">;

export interface KnownSender {
  credentials: string;
  cursor: string | null;
}

export interface Identity {
  kind: "identity";
  vendorId: string;
  /** The vendor's account that the sender is in, if some of its webhooks concern all of that. */
  vendorAccount?: string;
  displayName: string;
  address: SenderAddress;
  state?: SenderState;
  /** Where to read from so as to get nothing older than now, if the vendor keeps history. */
  cursor?: string;
}

export type ChannelFailure =
  /** The sender cannot work until someone acts. `reason` becomes its `status_reason`, by default `token_refused`. */
  | { kind: "unauthorized"; reason?: string }
  /** The call had no effect. `waitMs` is the vendor's own request, and `conflict` means that another program reads the bot.
   * `fileRefused` means that a download failed for a reason of that one file, while the vendor is there.
   * `movedTo` is the address that the chat has now. */
  | {
      kind: "unavailable";
      reason: string;
      waitMs?: number;
      conflict?: boolean;
      fileRefused?: boolean;
      movedTo?: string;
    };

export interface Poll {
  cursor: string | null;
  waitSeconds: number;
  now: number;
  /** The stored payloads of `hooks.split`, oldest first. They are given again until a `Received` is committed. */
  pushed: string[];
}

export interface Listening {
  cursor: string | null;
  /** Where the sender has conversations, the most recently active first. */
  knownChats(): Promise<KnownChat[]>;
}

export type KnownChat = Pick<Chat, "recipient" | "replyAddress" | "topic"> & { isGroup: boolean; activeAt: Date };

export interface Received {
  kind: "received";
  inbound: Inbound[];
  receipts?: Receipt[];
  news?: News[];
  /** Must change whenever there is something to store: that is what makes a commit safe to repeat. */
  cursor: string | null;
  /** How long to wait before asking again, unless the vendor pushes something. */
  restMs?: number;
  /** Updates that mean nothing to us, and updates that could not be read. */
  ignored: number;
  unreadable: number;
  /** What the vendor gave for those that could not be read, as `reread` takes it. */
  unread?: string[];
}

interface Findings {
  kind: "findings";
  news: News[];
}

type Download = { kind: "stream"; stream: Readable } | { kind: "too_large" };

export interface FileFacts {
  id: Id<"file">;
  mime_type: string;
  size_bytes: number;
  filename: string | null;
  codec: string | null;
  audio_channels: number | null;
  width: number | null;
  height: number | null;
}

/** What content refers to, looked up beforehand. Each throws the caller's error for what does not exist. */
export interface PlanResources {
  /** The message being planned. */
  id: Id<"msg">;
  /** Plain text in one piece is planned again when it is sent, with neither of these two. */
  state?: SenderState | null;
  /** Whether the send has `reply_to`. */
  quotes?: boolean;
  markdown(source: string): RichText;
  file(id: Id<"file">): FileFacts;
  channelMessageId(message: Id<"msg">): string;
  /** The sender's template, if it is approved. */
  template(name: string, language: string): Pick<TemplateDraft, "components" | "category">;
}

export interface Chat {
  credentials: string;
  recipient: string;
  /** Where the person's last message asked for replies, if not at `recipient`. */
  replyAddress?: string | null;
  /** The channel's id of the thread or topic. */
  topic?: string | null;
  state?: SenderState | null;
  /** For `callHttp`: a gate that froze may wake to find its message failed, and later ones sent. */
  mayWrite?: () => boolean;
  /** Stores what a call showed of the sender, so that nobody need wait for the next check-up. */
  noteState?: (change: SenderState) => Promise<unknown>;
}

export interface Outbound {
  part: Part;
  /** Names this part of this message, for a vendor that repeats it in its receipts. A notice has none. */
  ref?: string;
  replyTo?: string;
  /** The bytes of the part's file. */
  bytes?: Readable;
}

/** A part that the contact has been sent. */
export interface Shown {
  part: Part;
  channelMessageId: string;
}

interface Sightings {
  kind: "sightings";
  channelMessageIds: string[];
}

/** `throttle` is a reason to stop the sender from starting conversations for a while. */
type Refused = { kind: "refused"; refusal: Refusal; throttle?: string };

export type ActionOutcome = { kind: "done" } | Refused | ChannelFailure;

export type Submitted = { kind: "submitted"; template: VendorTemplate } | Refused | ChannelFailure;

export type SendOutcome =
  /** A reaction has no id of its own. `alias` is the vendor's own spelling of the address, if it gave one. */
  | { kind: "accepted"; channelMessageId: string | undefined; alias?: string }
  /** The person may have the message. Channels take no idempotency key, so it must not be repeated blindly. */
  | { kind: "unknown"; reason: string }
  | Refused
  | ChannelFailure;
