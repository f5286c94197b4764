import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type EventDraft, writerOf } from "../log/append.ts";
import type { MessageRow } from "../messages/messages.ts";
import { stateKey, type TurnState } from "./state.ts";
import { type States, saveStates } from "./store.ts";

/** Tells the locked states what people did, in the transaction that logs these events. */
export function noteInbound(tx: Transaction, states: States, events: EventDraft[], revised: MessageRow[]): void {
  if (states.size === 0) return;
  const changed = new Set<TurnState>();
  for (const event of events) {
    const state = event.conversation && states.get(stateKey(event.conversation.id, writerOf(event.data)));
    if (!state) continue;
    if (event.type === "message.received") state.personWrote();
    else if (event.type === "conversation.started" && event.data.via !== "message") state.personStarted();
    else continue;
    changed.add(state);
  }
  // An answer to what has since been edited or taken back would be stale. A webhook has no delivery to try again with.
  for (const { id, conversation_id, from_id } of revised) {
    const state = states.get(stateKey(conversation_id, from_id));
    if (!state?.holder?.messages.includes(id) || state.holder.endpoint_id) continue;
    state.personWrote();
    changed.add(state);
  }
  saveStates(tx, [...changed]);
}
