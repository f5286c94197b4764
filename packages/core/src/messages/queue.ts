import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { callFunction, withDates } from "@switchboard/shared/postgres/functions";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { ConversationState } from "../conversations/conversations.ts";
import { about, type ConversationFacts } from "../conversations/facts.ts";
import { hurryLanes } from "../lanes/manage.ts";
import { sendLane } from "../lanes/names.ts";
import type { EventDraft } from "../log/append.ts";
import { idsOf } from "../retention/hooks.ts";
import type { SenderRow } from "../senders/senders.ts";
import type { MessageRow } from "./messages.ts";
import { failQueued } from "./status.ts";

export const MAX_QUEUED_MS = 72 * HOUR;

/**
 * Fails what the agent has queued here and now, so that none of it waits behind a resting head and then leaves after
 * a hand-back. A head that a worker holds, or that is in doubt, may have left: that one is the gate's to end.
 */
export async function failAgentsQueue(tx: Transaction, conversation: ConversationState): Promise<EventDraft[]> {
  const { sql } = tx;
  const { id, app_id, sender_id } = conversation;
  const lane = sendLane(app_id, sender_id, id);
  // This locks the lane too.
  await hurryLanes(tx, { lanes: [lane] });
  const queued = await sql<{ id: Id<"msg"> }[]>`
    select m.id from (
      select item ->> 'message' as id, position from items_of(${lane.name}, null) order by position
      offset (select count(*) from lane_head(${lane.name}) where in_hand)) i,
    lateral (select * from messages where id = i.id limit 1) m
    where m.status = 'queued' and coalesce(m.author, 'agent') = 'agent' and m.withdrawn is not true
    order by i.position`;
  return failQueued(tx, idsOf(queued), errors.humanInControl(about(conversation)).refusal);
}

/** A message as a gate needs it for a call. `quoted` is the channel's id of the message that it replies to. */
export interface OutgoingMessage {
  sender: SenderRow;
  conversation: ConversationFacts;
  message: MessageRow;
  quoted: string | null;
}

export async function readOutgoing(sql: Queryable, ids: Id<"msg">[], now: number): Promise<OutgoingMessage[]> {
  type Read = { found: Omit<OutgoingMessage, "sender">[]; senders: SenderRow[] };
  const { found, senders } = await callFunction<Read>(sql, "read_outgoing", ids, iso(now));
  const senderOf = indexBy(senders.map(withDates), ({ id }) => id);
  return found.flatMap(({ conversation, message, quoted }) => {
    const sender = senderOf.get(conversation.sender_id);
    return sender ? { sender, conversation: withDates(conversation), message: withDates(message), quoted } : [];
  });
}
