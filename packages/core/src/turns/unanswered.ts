// What is unanswered is read from the log, which has a conversation's messages in the order that they were stored.

import type { Id } from "@switchboard/shared/contract/ids";
import { TURN_LIMIT, takeWithin } from "../webhooks/merging.ts";
import { type Span, stateKey, type TurnState } from "./state.ts";
import { type StoredState, toStates } from "./store.ts";

/** What the SQL function `read_unanswered` gives for a writer. */
export interface Found extends StoredState {
  /** Its place among those that were asked for, from 1. */
  nth: number;
  /** Set if the latest turn's answer has not reached the person, and may never. */
  dropped_as: "superseded" | "taken_over" | "undecided" | null;
  /** The unanswered messages begin after this event. */
  after: string;
  received: { event: string; message: Id<"msg">; bytes: number; is_unsent: boolean | null }[];
  with_staff: boolean | null;
  /** A message of the person's waits for its file, and would supersede a turn at once. */
  downloading: boolean;
  /** Whether the app has ever claimed. */
  claims: boolean;
  latest_event: Id<"evt"> | null;
  latest_message: Id<"msg"> | null;
}

export type Unanswered = Found & { state: TurnState };

/** Adds each one's state, in which the messages of a dropped answer are unanswered again. */
export function withStates(found: Found[], now: number): Unanswered[] {
  const states = toStates(found, now);
  return found.map((it) => {
    const state = states.get(stateKey(it.row.conversation_id, it.row.writer)) as TurnState;
    if (state.turn && it.dropped_as && it.dropped_as !== "undecided") state.answerDropped(state.turn, it.dropped_as);
    return Object.assign(it, { state });
  });
}

/** The messages for a turn, up to its limit. It `stands` unless all of them were taken back. */
export function spanOf({ after, received, latest_message }: Found): { span: Span; stands: boolean } {
  const events = takeWithin(received, TURN_LIMIT).sort((a, b) => (a.event < b.event ? -1 : 1));
  const span = {
    after_event: after,
    last_event: events.at(-1)?.event ?? after,
    messages: events.map(({ message }) => message),
    bytes: events.reduce((sum, { bytes }) => sum + bytes, 0),
    latest_message,
  };
  return { span, stands: events.some(({ is_unsent }) => !is_unsent) };
}
