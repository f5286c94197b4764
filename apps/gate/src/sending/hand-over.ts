import { handOver } from "@switchboard/core/conversations/control";
import { type ConversationRef, lockStates } from "@switchboard/core/turns/store";
import type { EventDraft } from "@switchboard/shared/log/append";
import type { Transaction } from "@switchboard/shared/store/transaction";
import type { MessageJob } from "./load.ts";

type Sending = Pick<MessageJob, "route" | "message">;

/** A conversation and its turn state are locked before its lane, so those that may change hands are locked before settling. */
export async function lockHandOvers(tx: Transaction, sendings: Sending[]): Promise<void> {
  const routes = sendings.flatMap(({ route, message }) => (message.then_control ? route : []));
  if (routes.length === 0) return;
  const kept = await tx.sql<ConversationRef[]>`
    select id, app_id, livemode from conversations where id = any(${routes.map(({ id }) => id)}::text[])
    order by id for no key update`;
  await lockStates(tx, kept);
}

/** Applies the `then_control` of the messages that have just left whole. */
export async function handOverAfter(tx: Transaction, sendings: Sending[]): Promise<EventDraft[]> {
  const events: EventDraft[] = [];
  for (const { route, message } of sendings) {
    const { status, then_control, author } = message;
    if (status !== "sent" || !then_control) continue;
    // A person may have taken over during the call, and the agent cannot take a conversation from them.
    if (then_control === "agent" && (author ?? "agent") === "agent") continue;
    events.push(...(await handOver(tx, route, then_control)));
  }
  return events;
}
