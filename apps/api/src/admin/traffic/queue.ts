import { withFailedTurn } from "@switchboard/core/turns/rows";
import type { QueueSize } from "@switchboard/shared/contract/admin";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";

/** Every open page asks every few seconds, so the count stops here. */
const MAX_COUNTED = 1000;

/** Whether no person has answered the contact's last message in conversation `c`. The agent's "one moment" is no answer. */
export const awaitsAnswer = (sql: Queryable) => sql`coalesce((
  select direction = 'in' from messages
  where conversation_id = c.id and (direction = 'in' or author = 'human' and status not in ('failed', 'unsent'))
  order by id desc limit 1), false)`;

/** The conversations that need a person: those under staff's control, and those whose turn has failed. */
export const queued = (sql: Queryable, scope: Scope, now: number) => sql`
  select id from conversations where ${inScope(sql, scope)} and control = 'human'
  union ${withFailedTurn(sql, scope, now)}`;

export async function readQueueSize(sql: Queryable, scope: Scope, now: number): Promise<QueueSize> {
  const [size] = await sql<[QueueSize]>`
    select count(*)::int as total, count(*) filter (where ${awaitsAnswer(sql)})::int as awaiting
    from (${queued(sql, scope, now)} order by id desc limit ${MAX_COUNTED}) c`;
  return size;
}
