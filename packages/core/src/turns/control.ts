import type { Id } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { type ConversationRef, lockStates, saveStates } from "./store.ts";
import { answeredTo, readStandings, settleLastAnswer } from "./unanswered.ts";

/** There are no turns while staff have a conversation. */
export async function pauseTurns(tx: Transaction, conversation: ConversationRef): Promise<void> {
  const state = (await lockStates(tx, [conversation])).get(conversation.id);
  if (!state) return;
  state.takenOver();
  saveStates(tx, [state]);
}

/** After a hand-back: if staff left messages unanswered, has them wait for a turn and gives the last one's event. */
export async function resumeTurns(tx: Transaction, conversation: ConversationRef): Promise<Id<"evt"> | undefined> {
  const state = (await lockStates(tx, [conversation])).get(conversation.id);
  const standing = state && (await readStandings(tx.sql, [state])).get(conversation.id);
  if (!state || !standing) return undefined;
  settleLastAnswer(state, standing);
  const last = standing.latest_event ?? "";
  const hasUnanswered = last > answeredTo(state, standing.floor);
  if (hasUnanswered) state.handedBack();
  saveStates(tx, [state]);
  // A conversation that no delivery or claim has reached may have been answered in any other way.
  return hasUnanswered && (state.row.answered_to !== null || standing.claims) ? (last as Id<"evt">) : undefined;
}
