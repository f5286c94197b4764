import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { callFunction, withDates } from "@switchboard/shared/postgres/functions";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { Fragment } from "postgres";
import type { ConversationState } from "../conversations/conversations.ts";
import { about, type ConversationFacts } from "../conversations/facts.ts";
import { hurryLanes } from "../lanes/manage.ts";
import { idsOf } from "../retention/hooks.ts";
import type { SenderRow } from "../senders/senders.ts";
import type { MessageRow } from "./messages.ts";
import { failQueued } from "./status.ts";

export const MAX_QUEUED_MS = 72 * HOUR;

/** Fails what the agent has queued, so that none of it waits behind a resting head and then leaves after a hand-back. */
export const failAgentsQueue = (tx: Transaction, conversation: ConversationState) =>
  failWaiting(
    tx,
    conversation.id,
    tx.sql`coalesce(author, 'agent') = 'agent'`,
    errors.humanInControl(about(conversation)),
  );

/** Fails a turn's sends that are to go only while they are fresh, unless they have begun to leave. */
export function failStaleSends(tx: Transaction, conversation: Id<"conv">, turn: Id<"turn">) {
  const stale = tx.sql`turn_id = ${turn} and if_latest is not null and channel_message_id is null`;
  return failWaiting(tx, conversation, stale, errors.superseded({ conversation }));
}

/** A send lane has its conversation's id. A head that a worker holds, or that is in doubt, may have left: that one is the gate's to end. */
async function failWaiting(tx: Transaction, lane: Id<"conv">, which: Fragment, { refusal }: ServiceError) {
  // This locks the lane too.
  hurryLanes(tx, [{ name: lane }]);
  const queued = await tx.sql<{ id: Id<"msg"> }[]>`
    select m.id from (
      select item ->> 'message' as id, position from items_of(${lane}, null) order by position
      offset (select count(*) from lane_head(${lane}) where in_hand)) i,
    lateral (select * from messages where id = i.id limit 1) m
    where m.status = 'queued' and m.withdrawn is not true and ${which}
    order by i.position`;
  return failQueued(tx, idsOf(queued), refusal);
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
