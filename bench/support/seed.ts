import { timePart } from "@switchboard/shared/contract/ids";
import type { Sql } from "postgres";

// Seeding repeats the rows that real echoes left, under new ids. It needs one app, at rest.

/** The id of copy `n`: later than any so far, and rising with `n`. */
const copyId = (sql: Sql, prefix: string, now: number) =>
  sql`${`${prefix}_${timePart(now)}`} || upper(lpad(to_hex(n), 16, '0'))`;

/** Adds events to the end of the log, and a finished delivery for each whose original had one. */
export async function seedEvents(sql: Sql, count: number): Promise<void> {
  const now = Date.now();
  const id = copyId(sql, "evt", now);
  await sql`
    with originals as materialized (select *, row_number() over (order by id) - 1 as place from events),
    copies as (
      select n, ${id} as copy_id, o.* from generate_series(1, ${count}::int) n
      join originals o on o.place = n % (select count(*) from originals)),
    delivered as (
      insert into webhook_deliveries (id, app_id, livemode, endpoint_id, event_id, status, attempts, created_at)
      select ${copyId(sql, "dlv", now)}, d.app_id, d.livemode, endpoint_id, copy_id, status, attempts, created_at
      from copies c join webhook_deliveries d on d.event_id = c.id order by n),
    added as (
      insert into events (app_id, livemode, id, seq, type, conversation_id, body)
      select app_id, livemode, copy_id, h.seq + n, type, conversation_id, replace(body, id, copy_id)
      from copies join log_heads h using (app_id, livemode) order by n returning id, seq)
    update log_heads set (seq, last_id) = (select max(seq), max(id) from added) where livemode`;
}

/** Adds messages to the conversations that have some, evenly. */
export async function seedMessages(sql: Sql, count: number): Promise<void> {
  await sql`
    with originals as materialized (select *, row_number() over (order by id) - 1 as place from messages)
    insert into messages (id, app_id, livemode, conversation_id, direction, status, content, channel_message_id,
      request_id, reply_key, created_at, updated_at)
    select ${copyId(sql, "msg", Date.now())}, app_id, livemode, conversation_id, direction, status, content, 'copy' || n,
      request_id, reply_key || '/' || n, created_at, updated_at
    from generate_series(1, ${count}::int) n join originals on place = n % (select count(*) from originals) order by n`;
}

/** Takes out all that is newer than an event, so that the next run finds as much stored as this one did. */
export async function forgetAfter(sql: Sql, event: string): Promise<void> {
  const newer = (prefix: string) => sql`id > ${event.replace("evt", prefix)}`;
  await sql`delete from webhook_deliveries where event_id > ${event}`;
  await sql`delete from events where ${newer("evt")}`;
  await sql`delete from messages where ${newer("msg")}`;
}
