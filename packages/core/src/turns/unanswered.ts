// What is unanswered is read from the log, which has a conversation's messages in the order that they were stored.

import type { Id } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy, indexBy } from "@switchboard/shared/util/collections";
import { TURN_LIMIT, takeWithin } from "../webhooks/merging.ts";
import type { Writer } from "./rows.ts";
import { type Span, stateKey, type TurnState } from "./state.ts";

/** What decides whether a locked conversation can have a turn now. */
export interface TurnFacts {
  key: string;
  with_staff: boolean;
  /** A message of the person's waits for its file, and would supersede a turn at once. */
  downloading: boolean;
  /** Whether the app has ever claimed. */
  claims: boolean;
  /** Events up to this id are from before the app took turns. */
  floor: string;
  latest_event: string | null;
  latest_message: Id<"msg"> | null;
  /** The last piece of the latest turn's answer. */
  answer: { status: string; code: string | null; if_latest: string | null; begun: boolean; in_hand: boolean } | null;
}

export async function readTurnFacts(tx: Transaction, states: TurnState[]): Promise<Map<string, TurnFacts>> {
  const wanted = states.map(({ key, row, turn }) => ({
    key,
    id: row.conversation_id,
    writer: row.writer,
    answer: turn?.status === "answered" ? turn.answer?.at(-1) : undefined,
  }));
  const found = await tx.read<TurnFacts[]>("read_turn_facts", wanted);
  return indexBy(found, ({ key }) => key);
}

/**
 * An answer waits in the send queue, and is dropped there if the person writes or staff take over. Its messages are
 * then unanswered again. Gives false while that is undecided, because a gate is sending the answer just now.
 */
export function settleLastAnswer(state: TurnState, { answer, latest_message }: TurnFacts): boolean {
  const { turn } = state;
  if (!turn || !answer) return true;
  const isStale =
    answer.status === "queued" && !answer.begun && answer.if_latest && answer.if_latest !== latest_message;
  if (isStale && answer.in_hand) return false;
  if (isStale || answer.code === "superseded") state.answerDropped(turn, "superseded");
  else if (answer.code === "human_in_control") state.answerDropped(turn, "taken_over");
  return true;
}

export interface Range {
  conversation_id: Id<"conv">;
  writer: Writer;
  after: string;
  /** With this, a range that is too long keeps its newest messages. Otherwise it keeps the oldest. */
  up_to?: string;
}

interface Received {
  conversation_id: Id<"conv">;
  writer: Writer;
  event: string;
  message: Id<"msg">;
  bytes: number;
  is_unsent: boolean | null;
}

/** The messages in each range, up to a turn's limit. It `stands` unless all of them were taken back. */
export async function readSpans(
  tx: Transaction,
  ranges: Range[],
): Promise<{ span: Omit<Span, "latest_message">; stands: boolean }[]> {
  if (ranges.length === 0) return [];
  const found = await tx.read<Received[]>("read_spans", ranges, TURN_LIMIT.messages);
  const eventsOf = groupBy(found, ({ conversation_id, writer }) => stateKey(conversation_id, writer));
  return ranges.map(({ conversation_id, writer, after, up_to }) => {
    const events = takeWithin(eventsOf.get(stateKey(conversation_id, writer)) ?? [], TURN_LIMIT);
    if (up_to) events.reverse();
    const span = {
      after_event: after,
      last_event: events.at(-1)?.event ?? after,
      messages: events.map(({ message }) => message),
      bytes: events.reduce((sum, { bytes }) => sum + bytes, 0),
    };
    return { span, stands: events.some(({ is_unsent }) => !is_unsent) };
  });
}

/** Where a locked conversation's unanswered messages begin. */
export const answeredTo = ({ row }: TurnState, floor: string) =>
  row.answered_to && row.answered_to > floor ? row.answered_to : floor;
