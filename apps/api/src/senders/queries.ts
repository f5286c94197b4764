import type { Queryable } from "@switchboard/shared/store/database";
import type { Scope } from "@switchboard/shared/store/scope";
import type { SenderRow } from "@switchboard/shared/store/senders";

/** A test key sees the shared senders, and a live key its app's own. */
export function visibleTo(sql: Queryable, scope: Scope) {
  return scope.livemode ? sql`app_id = ${scope.app_id}` : sql`app_id is null`;
}

export function sharedSenders(sql: Queryable) {
  return sql<SenderRow[]>`select * from senders where app_id is null and status <> 'banned' order by id desc`;
}
