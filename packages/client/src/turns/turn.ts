import type { Message, MessageReceivedEvent } from "../generated/types.ts";
import type { Sendable } from "../send.ts";

/** All that a person has written since they were last answered. */
export interface Turn {
  /** The id of its last message. A turn that is run again has the same, so key your side effects by it. */
  id: string;
  conversation: MessageReceivedEvent["conversation"];
  /** Oldest first, those of an interrupted turn included. */
  messages: Message[];
  /** The words of `messages`, a line each. */
  text: string;
  /** What came before and since that is not in `messages`, oldest first, less what failed, is unsent or still queued. */
  history: Message[];
  /** Fires with a `TurnEnded` once no answer is wanted. Pass it to whatever is slow: the next turn waits for this one. */
  signal: AbortSignal;
  /** Sends something that is not the answer, such as "One moment". */
  say(what: Sendable): Promise<Message>;
}

/** An iterable is streamed as markdown. Nothing means that no answer is due. */
// biome-ignore lint/suspicious/noConfusingVoidType: a handler need not return
export type TurnAnswer = Sendable | AsyncIterable<string> | undefined | void;

export type TurnHandler = (turn: Turn) => TurnAnswer | Promise<TurnAnswer>;

export interface TurnOptions {
  /** Sent when the handler throws, its answer is refused or its time is up. */
  apology?: Sendable;
  /** Told why, and of any failure to reach the service. Default `console.error`. */
  onError?(error: unknown): void;
}

const ENDINGS = {
  superseded: "The person has written again.",
  human_in_control: "A person has taken over the conversation.",
  timeout: "The turn's time is up.",
};

/** The reason of a turn's signal. */
export class TurnEnded extends Error {
  // Libraries tell an abort from a failure by this name.
  override readonly name = "AbortError";
  readonly reason: keyof typeof ENDINGS;

  constructor(reason: TurnEnded["reason"]) {
    super(ENDINGS[reason]);
    this.reason = reason;
  }
}

/** A message's words: its text, a tapped button's label, a transcript or a caption. Empty if it has none. */
export function textOf({ content }: Pick<Message, "content">): string {
  const { text, label, transcript, caption } = content as {
    text?: string;
    label?: string;
    transcript?: string;
    caption?: string;
  };
  return text ?? label ?? transcript ?? caption ?? "";
}

export const report = ({ onError = console.error }: TurnOptions, error: unknown) => onError(error);
