import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ConversationState } from "../conversations/conversations.ts";
import { about, type ConversationFacts, factColumns } from "../conversations/facts.ts";
import { hurryLanes } from "../lanes/manage.ts";
import { sendLane } from "../lanes/names.ts";
import { itemInHand, itemsOf } from "../lanes/queries.ts";
import type { EventDraft } from "../log/append.ts";
import { idsOf } from "../retention/hooks.ts";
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
      select item ->> 'message' as id, position from ${itemsOf(sql, lane.name)} i order by position
      offset (${itemInHand(sql, lane.name)} is not null)::int) i,
    lateral (select * from messages where id = i.id limit 1) m
    where m.status = 'queued' and coalesce(m.author, 'agent') = 'agent' and m.withdrawn is not true
    order by i.position`;
  return failQueued(tx, idsOf(queued), errors.humanInControl(about(conversation)).refusal);
}

type Row = ConversationFacts & Omit<MessageRow, "id"> & { message_id: Id<"msg">; quoted: string | null };

// Field by field: on Node 20, a spread that adds fields costs more than the query.
function messageOf(row: Row): MessageRow {
  return {
    id: row.message_id,
    app_id: row.app_id,
    livemode: row.livemode,
    conversation_id: row.id,
    direction: "out",
    status: row.status,
    content: row.content,
    metadata: row.metadata,
    reply_to: row.reply_to,
    delivered_as: row.delivered_as,
    error: row.error,
    channel_message_id: row.channel_message_id,
    request_id: row.request_id,
    plan: row.plan,
    parts: row.parts,
    on_unknown: row.on_unknown,
    if_latest: row.if_latest,
    answers_at: row.answers_at,
    fallback: row.fallback,
    turn_id: row.turn_id,
    left_at: row.left_at,
    send_at: row.send_at,
    expires_at: row.expires_at,
    author: row.author,
    author_name: row.author_name,
    broadcast_id: row.broadcast_id,
    then_control: row.then_control,
    withdrawn: row.withdrawn,
    edited_at: row.edited_at,
    doubted_at: row.doubted_at,
    created_at: row.created_at,
    updated_at: row.updated_at ?? row.created_at,
  };
}

/** Messages as a gate needs them for a call. `quoted` is the channel's id of the message that one replies to. */
export async function readOutgoing(sql: Queryable, ids: Id<"msg">[], now: number) {
  const found = await sql<Row[]>`
    select ${factColumns(sql, now)}, m.id as message_id, m.status, m.content, m.metadata, m.reply_to, m.delivered_as, m.error,
      m.channel_message_id, m.request_id, m.plan, m.parts, m.on_unknown, m.withdrawn, m.edited_at, m.created_at,
      m.if_latest, m.turn_id, m.left_at, m.send_at, m.expires_at, m.answers_at, m.fallback,
      m.author, m.author_name, m.broadcast_id, m.then_control, m.doubted_at, nullif(m.updated_at, m.created_at) as updated_at,
      (select channel_message_id from messages where id = m.reply_to) as quoted
    from messages m, lateral (select * from conversations where id = m.conversation_id limit 1) c
    where m.id = any(${ids}::text[])`;
  return found.map((row) => ({ conversation: row as ConversationFacts, message: messageOf(row), quoted: row.quoted }));
}
