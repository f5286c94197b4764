import type { Checklist } from "@switchboard/shared/contract/admin";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";

/** Bounds the search for something that an app has never done. */
const CONVERSATIONS_SEARCHED = 1000;

export async function readChecklist(sql: Queryable, scope: Scope, now: number): Promise<Checklist> {
  const hasMessage = (statuses: string[]) => sql`exists (
    select from (
      select id from conversations where ${inScope(sql, scope)} order by id desc limit ${CONVERSATIONS_SEARCHED}) c,
      lateral (select from messages where conversation_id = c.id and status = any(${statuses}::text[]) limit 1) m)`;
  const reachable = scope.livemode
    ? sql`select from senders where app_id = ${scope.app_id} and status <> 'banned'`
    : sql`select from conversations where ${inScope(sql, scope)}`;
  const [checklist] = await sql<[Checklist]>`
    select exists (
        select from api_keys where ${inScope(sql, scope)} and revoked_at is null
          and (expires_at is null or expires_at > ${iso(now)})) as key,
      exists (${reachable}) as joined,
      ${hasMessage(["received"])} as first_message,
      ${hasMessage(["sent", "delivered", "read"])} as first_reply`;
  return checklist;
}
