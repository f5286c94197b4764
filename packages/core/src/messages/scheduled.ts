import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { ChannelName } from "@switchboard/shared/contract/resources";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { ConversationRow } from "../conversations/conversations.ts";
import { enqueue } from "../lanes/enqueue.ts";
import { type SendItem, sendLane } from "../lanes/names.ts";
import { idsOf } from "../retention/hooks.ts";
import { publish } from "../webhooks/publish.ts";
import type { MessageRow } from "./messages.ts";
import { failAgentsQueue } from "./queue.ts";
import { failQueued } from "./status.ts";

const BATCH = 500;

interface Due {
  id: Id<"msg">;
  conversation_id: Id<"conv">;
  sender: { id: Id<"snd">; channel: ChannelName };
}

/** The line that a due message waits in, which is empty until it is due. This must match the index's expression. */
const lineOf = (sql: Queryable) => sql`coalesce(due_in, '')`;

/** Two gates wait for each other here rather than skip, or a later message could get in line first. */
export async function lineUp(sql: Queryable, now: number): Promise<void> {
  await sql`
    update messages set due_in = coalesce((
      select sender_id || '/' || app_id from conversations where id = conversation_id), 'erased')
    where id = any(array(
      select id from messages m where scheduled and ${lineOf(sql)} = '' and send_at <= ${iso(now)}
      order by send_at, id limit ${BATCH} for no key update))`;
}

/** The first messages of every line. The lines take turns, and so do the apps on a shared sender. */
export async function readLines(sql: Queryable, mostAtOnce: (channel: ChannelName) => number): Promise<Due[]> {
  const atOnce = ChannelName.options.map((channel) => ({
    channel,
    most: Math.min(BATCH, mostAtOnce(channel)),
  }));
  return sql<Due[]>`
    with recursive lines(line) as (
      select '' collate "C" union all
      select (select min(${lineOf(sql)}) from messages where scheduled and ${lineOf(sql)} > line) from lines where line is not null)
    select m.id, m.conversation_id, json_build_object('id', s.id, 'channel', s.channel) as sender
    from lines, lateral (select id, channel from senders where id = split_part(line, '/', 1) limit 1) s, lateral (
      select id, conversation_id, row_number() over (order by send_at, id) as place from messages
      where scheduled and ${lineOf(sql)} = line order by send_at, id
      limit (select most from json_to_recordset(${rows(sql, atOnce)}) c(channel text, most int) where channel = s.channel)) m
    order by m.place, random() limit ${BATCH}`;
}

/** The conversation's lock keeps two gates from mixing up its order, and a change from meeting a message halfway. */
export async function releaseDue(tx: Transaction, admitted: Due[]): Promise<number> {
  const { sql } = tx;
  const locked = await sql<(ConversationRow & { suspended: boolean })[]>`
    select *, (select status = 'suspended' from apps where id = app_id) as suspended from conversations where id = any(${admitted.map(({ conversation_id }) => conversation_id)}::text[])
    for no key update skip locked`;
  const conversations = indexBy(locked, ({ id }) => id);
  const ids = admitted.flatMap(({ id, conversation_id }) => (conversations.has(conversation_id) ? id : []));
  const due = await sql<{ id: Id<"msg">; conversation_id: Id<"conv">; send_at: Date }[]>`
    with released as (
      update messages set scheduled = null, due_in = null
      where id = any(${ids}::text[]) and scheduled and due_in is not null
      returning id, conversation_id, send_at)
    select * from released order by send_at, id`;
  // A reminder must not arrive days late, when its app is resumed.
  const isHalted = ({ conversation_id }: (typeof due)[number]) => conversations.get(conversation_id)?.suspended;
  const halted = due.filter(isHalted).map(({ id }) => id);
  enqueue(
    tx,
    due
      .filter((message) => !isHalted(message))
      .map(({ id, conversation_id, send_at }) => {
        const { app_id, sender_id } = conversations.get(conversation_id) as ConversationRow;
        const item: SendItem = { message: id, dueAt: send_at.getTime(), pacedAt: tx.now };
        return { lane: sendLane(app_id, sender_id, conversation_id), item };
      }),
  );
  // Where staff have control, the agent's messages fail now, or they could go out after a hand-back.
  const withStaff = locked.filter(({ control }) => control === "human");
  const failures = await Promise.all(withStaff.map((conversation) => failAgentsQueue(tx, conversation)));
  publish(tx, [...(await failQueued(tx, halted, errors.appSuspended().refusal)), ...failures.flat()]);
  return due.length;
}

/** When the next message falls due, and whether any that are due wait in a line. */
export async function readSchedule(sql: Queryable) {
  const [schedule] = await sql<[{ next: Date | null; lined_up: string | null }]>`
    select (select min(send_at) from messages where scheduled and ${lineOf(sql)} = '') as next,
      (select min(${lineOf(sql)}) from messages where scheduled and ${lineOf(sql)} > '') as lined_up`;
  return schedule;
}

export async function reschedule({ sql, now }: Transaction, id: Id<"msg">, sendAt: Date): Promise<MessageRow> {
  const [moved] = await sql<[MessageRow]>`
    update messages set send_at = ${iso(sendAt)}, due_in = null, updated_at = ${iso(now)} where id = ${id} returning *`;
  return moved;
}

/** Takes some due messages off the schedule without queueing them, and gives their ids in order. */
export async function takeDue({ sql, now }: Transaction): Promise<Id<"msg">[]> {
  const due = await sql<{ id: Id<"msg"> }[]>`
    update messages set scheduled = null where id = any(array(
      select id from messages where scheduled and send_at <= ${iso(now)} order by send_at, id limit ${BATCH}))
    returning id`;
  return idsOf(due).sort();
}
