import type { EventDraft } from "@switchboard/shared/log/append";
import type { Transaction } from "@switchboard/shared/store/transaction";
import type { TurnState } from "./state.ts";
import { type States, saveStates } from "./store.ts";

/** Tells the locked states what people did, in the transaction that logs these events. */
export function noteInbound(tx: Transaction, states: States, events: EventDraft[]): void {
  if (states.size === 0) return;
  const changed = new Set<TurnState>();
  for (const event of events) {
    const state = event.conversation && states.get(event.conversation.id);
    if (!state) continue;
    if (event.type === "message.received") state.personWrote();
    else if (event.type === "conversation.started" && event.data.via !== "message") state.personStarted();
    else continue;
    changed.add(state);
  }
  saveStates(tx, [...changed]);
}
