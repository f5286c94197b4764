import type { Id } from "@switchboard/shared/contract/ids";
import type { Author, DeliveredAs, Message } from "@switchboard/shared/contract/resources";
import type { Edit, Send } from "@switchboard/shared/contract/send";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Idempotency, KeptAnswer } from "../idempotency/records.ts";

export const COMMAND_STREAM = "commands";

/** A person by way of a sender, with whom there may be no conversation yet. */
export interface Addressed {
  sender: Id<"snd">;
  contact?: Id<"ct">;
  address?: string;
}

/** Some sends to one conversation, for the gate to judge together and queue in order. */
export interface Command {
  scope: Scope;
  requestId: Id<"req">;
  to: { conversation: Id<"conv"> } | Addressed;
  /** The caller mints the ids, so that it can learn the outcome from Postgres if no answer comes. */
  sends: (Send & { id: Id<"msg"> })[];
  /** Names a webhook's reply. Of all commands with one key, one is accepted. */
  replyKey?: string;
  /** The caller has no use for the messages, and is told only whether any were accepted. */
  terse?: true;
  /** For a command of one send. The gate commits the record with the message. */
  idempotency?: Idempotency;
}

/** An edit, a move or an unsend. */
export interface Change {
  scope: Scope;
  requestId: Id<"req">;
  message: Id<"msg">;
  /** Absent for an unsend. */
  edit?: Edit;
  /** For a move: the new `send_at`. */
  moveTo?: string;
}

/** Passes the rules like a send, but is never stored. */
export interface Gesture {
  scope: Scope;
  requestId: Id<"req">;
  to: { conversation: Id<"conv"> };
  gesture: "typing_on" | "typing_off" | "read";
  author?: Author;
}

/** One beat of a streamed message: a gesture that is judged as the message will be. */
export interface Drafting extends Omit<Gesture, "gesture"> {
  gesture: "draft";
  draft: Draft;
}

export interface Draft {
  /** The end of what is written so far. Absent while the contact sees just that. */
  text?: string;
  format?: "plain" | "markdown";
  options: Omit<Send, "content">;
}

/** The messages that were queued, and why the first of the others was not. */
export interface Answer {
  messages: Message[];
  refusal?: Refusal;
  /** In place of `messages`, for a `terse` command. */
  accepted?: boolean;
  /** The first answer, if the idempotency key was used for this very request before. */
  replay?: KeptAnswer;
  /** For a gesture that the channel cannot show. */
  deliveredAs?: DeliveredAs;
  /** The contact was shown the draft. */
  drafted?: true;
  /** The change is waiting its turn in the lane, and another answer follows. */
  queued?: true;
}

/** The pub/sub channel for an answer, and the number that its reader knows the command by. */
export interface ReturnAddress {
  answerTo: string;
  serial: number;
}

export interface Envelope extends ReturnAddress {
  command: Command | Change | Gesture | Drafting;
  /** Real time. A command read after it is dropped. */
  deadline: number;
}

export type Answers = [serial: number, answer: Answer][];
