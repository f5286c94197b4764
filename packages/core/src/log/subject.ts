import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import type { Subject } from "../retention/hooks.ts";
import { BATCH, deleteAll } from "../retention/pass.ts";
import { moveEvents } from "./changes.ts";
import type { Position } from "./events.ts";
import { emptyTail } from "./tail.ts";

export const log: Subject = {
  tables: ["events", "log_heads", "log_starts", "mcp_bookmarks"],
  // Old events go with their deliveries, so `webhooks/subject.ts` leads their retention.
  erase: async (tx) => tx.afterCommit(() => emptyTail(tx.runtime)),
  merge: moveEvents,
  removeApp: (pass, app) => deleteAll(pass, "events", "app_id", [app]),
};

/** Those of these apps' logs that begin with an old event. */
export function findOldLogs(sql: Queryable, apps: string[], horizon: string) {
  return sql<Scope[]>`
    select h.app_id, h.livemode from log_heads h, lateral (
      select id from events where app_id = h.app_id and livemode = h.livemode order by id limit 1) first
    where h.app_id = any(${apps}::text[]) and first.id < ${`evt_${horizon}`}`;
}

export function lockOldEvents(sql: Queryable, scope: Scope, horizon: string) {
  return sql<Position[]>`
    select id, seq::float8 from events where ${inScope(sql, scope)} and id < ${`evt_${horizon}`}
    order by id limit ${BATCH} for update`;
}

/** Removes a log's first events, and notes where it now starts. */
export async function trimLog(sql: Queryable, scope: Scope, first: Position, last: Position): Promise<void> {
  await sql.batch([
    sql`delete from events where ${inScope(sql, scope)} and id >= ${first.id} and id <= ${last.id}`,
    sql`
      insert into log_starts values (${scope.app_id}, ${scope.livemode}, ${last.seq}, ${last.id})
      on conflict (app_id, livemode) do update set seq = excluded.seq, id = excluded.id`,
  ]);
}

export async function deleteLogs(sql: Queryable, app: Id<"app">): Promise<void> {
  await sql.batch([
    sql`delete from log_starts where app_id = ${app}`,
    sql`delete from log_heads where app_id = ${app}`,
  ]);
}
