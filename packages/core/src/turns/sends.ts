// What a send means for its conversation's turn. The gate calls these with the turn state locked.

import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { MAX_TURN_SENDS } from "@switchboard/shared/contract/limits";
import type { Send } from "@switchboard/shared/contract/send";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { lastEventIds } from "../log/queries.ts";
import type { MessageRow } from "../messages/messages.ts";
import { holds, type Lease, turnEnded } from "./lease.ts";
import type { TurnState } from "./state.ts";

type Intent = Pick<Send, "if_latest" | "ends_turn">;

/** Why the turn allows no such send, if so. */
export function checkTurn(lease: Lease, { if_latest, ends_turn }: Intent): ServiceError | undefined {
  const { turn } = lease;
  const isStale = turn.status === "superseded" && if_latest !== false;
  if (isStale && (holds(lease) || turn.ended_at)) return errors.turnSuperseded({ conversation: turn.conversation_id });
  if (!holds(lease)) return turnEnded(lease);
  if (turn.sends.length < MAX_TURN_SENDS || ends_turn) return undefined;
  return errors.invalid("turn", `has had ${MAX_TURN_SENDS} sends, the most that one may have`, "Answer it.");
}

/** A turn's sends go stale with it. A reminder that is scheduled during one does not, unless it asks to. */
export function guardOf({ turn }: Lease, { if_latest, ends_turn, send_at }: Send): Id<"msg"> | undefined {
  if (typeof if_latest === "string") return if_latest;
  const isGuarded = if_latest ?? (ends_turn || !send_at);
  return (isGuarded && turn.latest_message) || undefined;
}

export function recordAccepted({ state, turn }: Lease, messages: Id<"msg">[], { ends_turn }: Intent): void {
  if (ends_turn) state.answer(turn, messages);
  else state.sent(turn, messages);
}

/** An answer that came too late frees the conversation for the next turn. After any other refusal it may be tried again. */
export function recordRefused(lease: Lease, code: string | undefined, { ends_turn }: Intent): void {
  const { state, turn } = lease;
  if (!ends_turn) return;
  if (holds(lease) && (code === "superseded" || code === "human_in_control")) {
    state.change(turn, { status: code === "superseded" ? "superseded" : "taken_over" });
    state.release(turn);
  } else if (turn.status === "taken_over") state.letGo(turn);
}

/** Ends a turn with no reply, or gives why it cannot be. */
export function answerInSilence(lease: Lease, if_latest: Intent["if_latest"]): ServiceError | undefined {
  const intent = { if_latest, ends_turn: true };
  const refused = checkTurn(lease, intent);
  if (refused) recordRefused(lease, refused.refusal.channel_code, intent);
  else recordAccepted(lease, [], intent);
  return refused;
}

/** A reaction or a reminder of staff's answers nothing. */
export const isStaffReply = ({ author, content, scheduled, turn_id }: MessageRow) =>
  author === "human" && content.type !== "reaction" && !scheduled && !turn_id;

/** Marks all that the people of these locked conversations have written as answered. */
export async function settleAll(sql: Queryable, states: TurnState[]): Promise<void> {
  if (states.length === 0) return;
  const conversations = states.map(({ row }) => row.conversation_id);
  const ends = await lastEventIds(sql, conversations);
  for (const [index, state] of states.entries()) state.settledUpTo(ends[index] ?? "");
}
