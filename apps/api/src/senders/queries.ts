import { errors } from "@switchboard/shared/contract/errors";
import type { Queryable } from "@switchboard/shared/store/database";
import type { Scope } from "@switchboard/shared/store/scope";
import type { SenderRow } from "@switchboard/shared/store/senders";

/** A test key sees the shared senders, and a live key its app's own. */
export function visibleTo(sql: Queryable, scope: Scope) {
  return scope.livemode ? sql`app_id = ${scope.app_id}` : sql`app_id is null`;
}

export async function getSender(sql: Queryable, scope: Scope, id: string, param?: string): Promise<SenderRow> {
  const [sender] = await sql<SenderRow[]>`
    select * from senders where id = ${id} and (app_id is null or app_id = ${scope.app_id})`;
  if (!sender) throw errors.notFound("sender", param);
  if ((sender.app_id !== null) !== scope.livemode) throw errors.wrongMode(scope.livemode, { sender: sender.id });
  return sender;
}

/** Telegram's comes first: callers open `senders[0]`, and an anonymous app may use no other channel. */
export function sharedSenders(sql: Queryable) {
  return sql<SenderRow[]>`
    select * from senders where app_id is null and status <> 'banned' order by channel <> 'telegram', id desc`;
}
