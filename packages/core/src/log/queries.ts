import { errors } from "@switchboard/shared/contract/errors";
import type { EventType } from "@switchboard/shared/contract/events";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { MIB } from "@switchboard/shared/contract/limits";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { readInOrder } from "@switchboard/shared/postgres/planner";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import * as v from "valibot";
import { isBeingErased } from "../erasures/erasures.ts";
import type { Bulky, Reader } from "../paging/page-room.ts";
import { type PageRequest, readPage, unknownCursor } from "../paging/pages.ts";
import type { Position, StoredEvent } from "./events.ts";

const READ_BATCH = 500;
/** A batch ends with the event that takes it to this size. */
const BATCH_BYTES = 2 * MIB;

const columns = (sql: Queryable) =>
  sql`id, seq::float8, type, conversation_id, body, webhook_failed, ${isBeingErased(sql)} as erased`;

const bulkyEvents = (sql: Queryable): Bulky => ({ columns: columns(sql), bytes: sql`octet_length(body)` });

export async function findEvent(sql: Queryable, scope: Scope, id: string): Promise<StoredEvent | undefined> {
  const [event] = await sql<StoredEvent[]>`
    select ${columns(sql)} from events where ${inScope(sql, scope)} and id = ${id}`;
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
  const batch = sql<StoredEvent[]>`
    select ${columns(sql)} from (
      select *, sum(octet_length(body)) over (order by id rows unbounded preceding) - octet_length(body) as earlier
      from events where ${inScope(sql, scope)} and id > ${after.id} order by id limit ${READ_BATCH}) it
    where earlier < ${BATCH_BYTES}::int order by id`;
  const events = await readInOrder(sql, batch);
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

const EventId = idSchema("evt");

/** The place that a cursor names. Whoever has read the last event that the log lost has missed nothing. */
export async function findCursor(
  sql: Queryable,
  scope: Scope,
  param: "after" | "before",
  id: string,
): Promise<Position> {
  const [held] = await sql<Position[]>`select seq::float8, id from events where ${inScope(sql, scope)} and id = ${id}`;
  if (held) return held;
  const start = await readStart(sql, scope);
  if (param === "after" && id === start.id) return start;
  throw v.is(EventId, id) && id <= start.id ? errors.cursorExpired(param) : unknownCursor(param);
}

interface EventFilter extends PageRequest {
  type?: EventType[];
  conversation?: Id<"conv">;
  from?: "start" | "end";
}

export function readEventPage(sql: Queryable, scope: Scope, query: EventFilter, { pageRoom, signal }: Reader) {
  const { type, conversation } = query;
  const filter =
    conversation && sql`and conversation_id = ${conversation} ${type ? sql`and type = any(${type}::text[])` : sql``}`;
  const anyOf = type && !conversation ? { column: "type", values: type } : undefined;
  const check = (param: "after" | "before", id: string) => findCursor(sql, scope, param, id);
  const bulky = { pageRoom, signal, ...bulkyEvents(sql) };
  const list = { table: "events", prefix: "evt", scope, filter, anyOf, oldestFirst: true, check, bulky };
  return readPage<StoredEvent>(sql, { ...list, fromEnd: query.from === "end" }, query);
}

/** Newest first. The page ends at the log's head, so that following the log from there neither misses nor repeats an event. */
export async function readRecentEvents(
  sql: Queryable,
  scope: Scope,
  query: EventFilter & { until?: string },
  { pageRoom, signal }: Reader,
) {
  const { type, before, until, limit } = query;
  const head = await readHead(sql, scope);
  const page = sql`
    select * from events where ${inScope(sql, scope)} and id <= ${until ?? head.id}
      ${before ? sql`and id < ${before}` : sql``} ${type ? sql`and type = any(${type}::text[])` : sql``}
    order by id desc limit ${limit + 1}`;
  const wanted = { app: scope.app_id, page, order: sql`id desc`, limit };
  return { head, ...(await pageRoom.read<StoredEvent>(sql, wanted, { ...bulkyEvents(sql), signal })) };
}

/** For each conversation, in order, the id of its last event. It is "" if there is none. */
export async function lastEventIds(sql: Queryable, conversations: Id<"conv">[]) {
  const found = await sql<{ id: string }[]>`
    select coalesce((
      select id from events where conversation_id = conversation order by id desc limit 1), '') as id
    from unnest(${conversations}::text[]) with ordinality c(conversation, nth) order by nth`;
  return found.map(({ id }) => id);
}
