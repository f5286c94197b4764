import type { QueueFilter, QueueSize } from "@switchboard/shared/contract/admin";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import type { ConversationRow } from "../conversations/conversations.ts";
import type { PageRequest } from "../paging/pages.ts";
import { withFailedTurn } from "../turns/rows.ts";

/** Every open page asks every few seconds, so the count stops here. */
const MAX_COUNTED = 1000;

/**
 * Since when conversation `c` awaits an answer from staff, or null. It is the first of the person's latest run of
 * messages. The agent's "one moment" is no answer, and does not begin a new run if it handed the conversation over.
 */
export const awaitingSince = (sql: Queryable) => sql`(
  select (
    select created_at from messages where conversation_id = c.id and direction = 'in' and quiet is null and id > coalesce((
      select id from messages
      where conversation_id = c.id and id < last.id and direction = 'out' and status not in ('failed', 'unsent')
        and send_at is null and author is distinct from 'system' and then_control is distinct from 'human'
      order by id desc limit 1), '')
    order by id limit 1)
  from (
    select id, direction from messages
    where conversation_id = c.id and (direction = 'in' and quiet is null or author = 'human' and status not in ('failed', 'unsent'))
    order by id desc limit 1) last
  where direction = 'in')`;

/** The conversations that need a person: those under staff's control, and those whose turn has failed. */
const queued = (sql: Queryable, scope: Scope, now: number) => sql`
  select id from conversations where ${inScope(sql, scope)} and control = 'human'
  union ${withFailedTurn(sql, scope, now)}`;

/** The longest wait comes first, and those who await nothing come last. */
export async function readQueue(sql: Queryable, scope: Scope, filter: QueueFilter, page: PageRequest, now: number) {
  const members = filter === "failed" ? withFailedTurn(sql, scope, now) : queued(sql, scope, now);
  const since = sql`coalesce(${awaitingSince(sql)}, 'infinity')`;
  return sql<ConversationRow[]>`
    with waits as materialized (select id, ${since} as since from (${members}) c(id))
    select c.* from (
      select * from waits where ${filter === "awaiting" ? sql`since < 'infinity'` : sql`true`}
        ${page.after ? sql`and (since, id) > (select ${since}, id from conversations c where id = ${page.after})` : sql``}
      order by since, id limit ${page.limit + 1}) w, lateral (select * from conversations where id = w.id limit 1) c
    order by since, w.id`;
}

export async function readQueueSize(sql: Queryable, scope: Scope, now: number): Promise<QueueSize> {
  const [{ total, awaiting }] = await sql<[{ total: number; awaiting: string[] }]>`
    select count(*)::int as total, coalesce(array_agg(id) filter (where ${awaitingSince(sql)} is not null), '{}') as awaiting
    from (${queued(sql, scope, now)} order by id desc limit ${MAX_COUNTED}) c`;
  return { total, awaiting };
}
