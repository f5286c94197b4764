import type { Id } from "@switchboard/shared/contract/ids";
import { scopeOf } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type EventDraft, writerOf } from "../log/append.ts";
import type { MessageRow } from "../messages/messages.ts";
import { failStaleSends } from "../messages/queue.ts";
import { deliverTurnAgain } from "./held-deliveries.ts";
import { stateKey, type TurnState } from "./state.ts";
import { type States, saveStates } from "./store.ts";

/** Tells the locked states what people did, in the transaction that logs these events. Gives the events of the sends that this stops. */
export async function noteInbound(tx: Transaction, states: States, events: EventDraft[], revised: MessageRow[]) {
  const stopped: EventDraft[] = [];
  if (states.size === 0) return stopped;
  const changed = new Set<TurnState>();
  for (const event of events) {
    const state = event.conversation && states.get(stateKey(event.conversation.id, writerOf(event.data)));
    if (!state) continue;
    if (event.type === "message.received") state.personWrote();
    else if (event.type === "conversation.started" && event.data.via !== "message") state.personStarted();
    else continue;
    changed.add(state);
  }
  const touched = new Set(changed);
  // An answer to what has since been edited or taken back would be stale.
  for (const { id, conversation_id, from_id } of revised) {
    const state = states.get(stateKey(conversation_id, from_id));
    const turn = state?.turn;
    // Saved in any case, so that a turn which is being opened just now reads its messages again.
    if (state) touched.add(state);
    if (!state || !turn?.messages.includes(id)) continue;
    const failures = await failStaleSends(tx, conversation_id, turn.id);
    stopped.push(...failures);
    if (!state.holder && failures.length === 0) continue;
    // Unless a new event will bring a webhook the next turn, the last one is delivered again.
    if (turn.endpoint_id && turn.status !== "superseded" && !changed.has(state))
      await deliverTurnAgain(tx, { ...scopeOf(turn), id: conversation_id }, turn.last_event as Id<"evt">);
    state.personWrote();
    changed.add(state);
  }
  saveStates(tx, [...touched]);
  return stopped;
}
