import type { Position, StoredEvent } from "@switchboard/shared/log/events";
import { type Queryable, rows } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";

export const READ_BATCH = 500;

const columns = (sql: Queryable) => sql`id, seq::float8, type, conversation_id, body, webhook_failed`;

export async function findEvent(sql: Queryable, scope: Scope, id: string): Promise<StoredEvent | undefined> {
  const [event] = await sql<
    StoredEvent[]
  >`select ${columns(sql)} from events where ${inScope(sql, scope)} and id = ${id}`;
  return event;
}

export function eventsAfter(sql: Queryable, scope: Scope, after: Position): Promise<StoredEvent[]> {
  return sql<StoredEvent[]>`
    select ${columns(sql)} from events where ${inScope(sql, scope)} and id > ${after.id} order by id limit ${READ_BATCH}`;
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
