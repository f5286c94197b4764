import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { Control } from "@switchboard/shared/contract/resources";
import { toErrorObject } from "@switchboard/shared/contract/service-error";
import { sendLane } from "@switchboard/shared/lanes/names";
import { hurryLanes } from "@switchboard/shared/lanes/steer";
import type { EventDraft } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import {
  type ConversationRow,
  type ConversationState,
  toEventConversation,
} from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { pauseTurns, resumeTurns } from "../turns/control.ts";
import { deliverTurnAgain } from "../webhooks/held.ts";

/** For a transaction that will hand a conversation over, but needs a later lock first. */
export async function lockConversation({ sql }: Transaction, id: Id<"conv">): Promise<ConversationRow | undefined> {
  const [conversation] = await sql<ConversationRow[]>`select * from conversations where id = ${id} for no key update`;
  return conversation;
}

/** Gives a conversation to a person or back to the agent. The caller appends the events. */
export async function handOver(
  tx: Transaction,
  conversation: ConversationState,
  control: Control,
): Promise<EventDraft[]> {
  const changed = await tx.sql`
    update conversations set control = ${control} where id = ${conversation.id} and coalesce(control, 'agent') <> ${control}`;
  if (control === "human") {
    await pauseTurns(tx, conversation);
    return failAgentsQueue(tx, conversation);
  }
  const unanswered = changed.count > 0 && (await resumeTurns(tx, conversation));
  if (unanswered) await deliverTurnAgain(tx, conversation, unanswered);
  return [];
}

/**
 * Fails what the agent has queued here and now, so that none of it waits behind a resting head and then leaves after
 * a hand-back. A head that a worker holds, or that is in doubt, may have left: that one is the gate's to end.
 */
export async function failAgentsQueue(tx: Transaction, conversation: ConversationState): Promise<EventDraft[]> {
  const { sql, now, runtime } = tx;
  const { id, app_id, sender_id } = conversation;
  const lane = sendLane(app_id, sender_id, id);
  // This locks the lane too.
  await hurryLanes(tx, { lanes: [lane] });
  const queued = await sql<MessageRow[]>`
    select m.* from (
      select item ->> 'message' as id, position from lane_items where lane = ${lane.name} order by position
      offset (select count(*) from lanes where name = ${lane.name} and (owner is not null or interrupted))) i,
    lateral (select * from messages where id = i.id limit 1) m
    where m.status = 'queued' and coalesce(m.author, 'agent') = 'agent' and m.withdrawn is not true
    order by i.position`;

  const { refusal } = errors.humanInControl({ conversation: id, sender: sender_id });
  const failed = queued.map((row) => {
    const error = toErrorObject(refusal, runtime.config.baseUrl, row.request_id ?? newId("req"));
    return { ...row, status: "failed" as const, error, updated_at: new Date(now) };
  });
  if (failed.length === 0) return [];
  const changes = failed.map(({ id, error }) => ({ id, error }));
  await sql`
    update messages m set status = 'failed', error = c.error, updated_at = ${iso(now)}
    from json_to_recordset(${rows(sql, changes)}) c(id text, error json) where m.id = any(array[c.id])`;
  return failed.map((message) => ({
    scope: conversation,
    type: "message.failed",
    conversation: toEventConversation(conversation, now),
    data: { message: toMessage(message) },
  }));
}
