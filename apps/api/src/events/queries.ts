import type { Position, StoredEvent } from "@switchboard/shared/log/events";
import { type Queryable, rows } from "@switchboard/shared/store/database";
import { isBeingErased } from "@switchboard/shared/store/erasures";
import { inScope, type Scope } from "@switchboard/shared/store/scope";
import { MIB } from "../http/limits.ts";
import type { Bulky } from "../http/page-room.ts";

const READ_BATCH = 500;
/** A batch ends with the event that takes it to this size. */
const BATCH_BYTES = 2 * MIB;

const columns = (sql: Queryable) =>
  sql`id, seq::float8, type, conversation_id, body, webhook_failed, ${isBeingErased(sql)} as erased`;

export const bulkyEvents = (sql: Queryable, answered: () => AbortSignal): Bulky => ({
  columns: columns(sql),
  bytes: sql`octet_length(body)`,
  answered,
});

export async function findEvent(sql: Queryable, scope: Scope, id: string): Promise<StoredEvent | undefined> {
  const [event] = await sql<
    StoredEvent[]
  >`select ${columns(sql)} from events where ${inScope(sql, scope)} and id = ${id}`;
  return event;
}

/** Like `findEvent`, and keeps retention off the event until the transaction ends. */
export async function holdEvent(sql: Queryable, scope: Scope, id: string): Promise<StoredEvent | undefined> {
  const [event] = await sql<StoredEvent[]>`
    select ${columns(sql)} from events where ${inScope(sql, scope)} and id = ${id} for key share`;
  return event;
}

/** The last event that the log has lost to retention. */
export async function readStart(sql: Queryable, scope: Scope): Promise<Position> {
  const [start] = await sql<Position[]>`select seq::float8, id from log_starts where ${inScope(sql, scope)}`;
  return start ?? { seq: 0, id: "" };
}

/** The events that follow `after` with no gap or, if retention has overtaken it, where the log now starts. */
export async function eventsAfter(
  sql: Queryable,
  scope: Scope,
  after: Position,
): Promise<{ events: StoredEvent[]; isFull?: boolean; lostUpTo?: Position }> {
  const events = await sql<StoredEvent[]>`
    select ${columns(sql)} from (
      select *, sum(octet_length(body)) over (order by id rows unbounded preceding) - octet_length(body) as earlier
      from events where ${inScope(sql, scope)} and id > ${after.id} order by id limit ${READ_BATCH}) it
    where earlier < ${BATCH_BYTES}::int order by id`;
  const bytes = events.reduce((sum, { body }) => sum + Buffer.byteLength(body), 0);
  const isFull = events.length === READ_BATCH || bytes >= BATCH_BYTES;
  if (events[0]?.seq === after.seq + 1) return { events, isFull };
  const start = await readStart(sql, scope);
  return start.seq > after.seq ? { events: [], lostUpTo: start } : { events, isFull };
}

export function readHeads(sql: Queryable, scopes: Scope[]): Promise<(Scope & Position)[]> {
  return sql<(Scope & Position)[]>`
    select h.app_id, h.livemode, h.seq::float8, h.last_id as id
    from json_to_recordset(${rows(sql, scopes)}) s(app_id text, livemode boolean)
    join log_heads h on h.app_id = s.app_id and h.livemode = s.livemode`;
}

export async function readHead(sql: Queryable, scope: Scope): Promise<Position> {
  const [head] = await readHeads(sql, [scope]);
  return head ?? { seq: 0, id: "" };
}
