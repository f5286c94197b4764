import type { Id } from "@switchboard/shared/contract/ids";
import type { Control } from "@switchboard/shared/contract/resources";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type ConversationState, setControl } from "../conversations/conversations.ts";
import type { ConversationFacts } from "../conversations/facts.ts";
import type { EventDraft } from "../log/append.ts";
import type { MessageRow } from "../messages/messages.ts";
import { failAgentsQueue } from "../messages/queue.ts";
import { deliverTurnAgain } from "./held-deliveries.ts";
import { type ConversationRef, lockStates, saveStates } from "./store.ts";
import { type Found, withStates } from "./unanswered.ts";

/** Gives a conversation to a person or back to the agent. The caller appends the events. */
export async function handOver(
  tx: Transaction,
  conversation: ConversationState,
  control: Control,
): Promise<EventDraft[]> {
  const changed = await setControl(tx.sql, conversation.id, control);
  if (control === "human") {
    await pauseTurns(tx, conversation);
    return failAgentsQueue(tx, conversation);
  }
  for (const event of changed ? await resumeTurns(tx, conversation) : [])
    await deliverTurnAgain(tx, conversation, event);
  return [];
}

/** There are no turns while staff have a conversation. */
async function pauseTurns(tx: Transaction, conversation: ConversationRef): Promise<void> {
  const states = [...(await lockStates(tx, [conversation])).values()];
  for (const state of states) state.takenOver();
  saveStates(tx, states);
}

/** After a hand-back: has the messages that staff left unanswered wait for a turn, and gives the event of each writer's last. */
async function resumeTurns(tx: Transaction, conversation: ConversationRef): Promise<Id<"evt">[]> {
  const locked = [...(await lockStates(tx, [conversation])).values()];
  const writers = locked.map(({ row }) => ({ id: row.conversation_id, writer: row.writer }));
  const found = withStates(await tx.write<Found[]>("read_unanswered", writers, 0)(), tx.now);
  const events = found.flatMap(({ state, latest_event, after, claims }) => {
    if (!latest_event || latest_event <= after) return [];
    state.handedBack();
    // A conversation that no delivery or claim has reached may have been answered in any other way.
    return state.row.answered_to !== null || claims ? latest_event : [];
  });
  saveStates(
    tx,
    found.map(({ state }) => state),
  );
  return events.sort();
}

type Sending = { conversation: ConversationFacts; message: MessageRow };

/** A conversation and its turn state are locked before its lane, so those that may change hands are locked before settling. */
export async function lockHandOvers(tx: Transaction, sendings: Sending[]): Promise<void> {
  const conversations = sendings.flatMap(({ conversation, message }) => (message.then_control ? conversation : []));
  if (conversations.length === 0) return;
  const kept = await tx.sql<ConversationRef[]>`
    select id, app_id, livemode from conversations where id = any(${conversations.map(({ id }) => id)}::text[])
    order by id for no key update`;
  await lockStates(tx, kept);
}

/** Applies the `then_control` of the messages that have just left whole. */
export async function handOverAfter(tx: Transaction, sendings: Sending[]): Promise<EventDraft[]> {
  const events: EventDraft[] = [];
  for (const { conversation, message } of sendings) {
    const { status, then_control, author } = message;
    if (status !== "sent" || !then_control) continue;
    // A person may have taken over during the call, and the agent cannot take a conversation from them.
    if (then_control === "agent" && (author ?? "agent") === "agent") continue;
    events.push(...(await handOver(tx, conversation, then_control)));
  }
  return events;
}
