import { timePart } from "@switchboard/shared/contract/ids";
import type { Sql } from "postgres";

/**
 * Gives a conversation `count` more messages, each with its event at the end of the log. They are copies of the last
 * message that the person wrote, so there must be one.
 */
export async function seedLongHistory(sql: Sql, conversation: string, count = 50_000): Promise<void> {
  // The Z puts the ids above those of this millisecond, and the next real one follows the log's head.
  const ulid = sql`${`${timePart(Date.now())}Z`} || upper(lpad(to_hex(h.seq + n), 15, '0'))`;
  const seeded = await sql`
    with original as (
      select *, body::json #>> '{data,message,id}' as message_id from events
      where conversation_id = ${conversation} and type = 'message.received' order by id desc limit 1),
    head as (select h.* from log_heads h join original using (app_id, livemode) for no key update of h),
    copies as materialized (select h.seq + n as seq, ${ulid} as ulid from head h, generate_series(1, ${count}::int) n),
    written as (
      insert into messages (id, app_id, livemode, conversation_id, direction, status, content, channel_message_id,
        created_at, updated_at)
      select 'msg_' || c.ulid, m.app_id, m.livemode, m.conversation_id, direction, status, content, 'copy' || c.seq,
        created_at, updated_at
      from original o join messages m on m.id = o.message_id, copies c),
    logged as (
      insert into events (app_id, livemode, id, seq, type, conversation_id, body)
      select app_id, livemode, 'evt_' || ulid, c.seq, type, conversation_id,
        replace(replace(body, o.id, 'evt_' || ulid), message_id, 'msg_' || ulid)
      from original o, copies c returning id, seq)
    update log_heads h set (seq, last_id) = (select max(seq), max(id) from logged)
    from head where h.app_id = head.app_id and h.livemode = head.livemode`;
  if (seeded.count === 0) throw new Error(`Nobody has written in ${conversation}, so there is no message to copy`);
}
