import type { Message, TurnObject } from "../generated/types.ts";
import type { Sendable } from "../send.ts";

/** All that a person has written since they were last answered. */
export interface Turn extends Omit<TurnObject, "id" | "status" | "answer" | "error" | "expires_at"> {
  /** The id of its last message. A turn that is run again has the same, so key your side effects by it. */
  id: string;
  /** The service's id of this attempt, `turn_…`. Give it as `turn` to a send that you make yourself. */
  claim: string;
  /** Fires with a `TurnEnded` once no answer is wanted. Pass it to whatever is slow: the next turn waits for this one. */
  signal: AbortSignal;
  /** Sends something that is not the answer, such as "One moment". It keeps its place, awaited or not. */
  say(what: Sendable): Promise<Message>;
}

/** Text is markdown, and an iterable is streamed. Nothing means that no answer is due. */
// biome-ignore lint/suspicious/noConfusingVoidType: a handler need not return
export type TurnAnswer = Sendable | AsyncIterable<string> | undefined | void;
export type TurnHandler = (turn: Turn) => TurnAnswer | Promise<TurnAnswer>;

export interface TurnOptions {
  /** How many turns this process works on at once. Default 100. */
  concurrency?: number;
  /** A turn's time. Default 120,000, or on a webhook its `ack_timeout_seconds` if that is longer. */
  timeoutMs?: number;
  /** Sent when the handler throws, its answer is refused or its time is up. With `null`, the turn is tried again instead. */
  apology?: Sendable | null;
  /** Told why, and of any failure to reach the service. Default `console.error`. */
  onError?(error: unknown): void;
  /** On SIGTERM, how long the turns in hand may take before they are given back. Default 5,000. `null` leaves signals to you. */
  drainMs?: number | null;
}

const ENDINGS = {
  superseded: "The person has written again.",
  human_in_control: "A person has taken over the conversation.",
  timeout: "The turn's time is up.",
  released: "The turn was given back, for another process to take.",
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

/** A message's own words: its text, a tapped button's label, a transcript or a caption. Empty if it has none. */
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
