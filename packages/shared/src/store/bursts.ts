import type { Queryable } from "./database.ts";

/**
 * Gives the deliveries that were merged into these the same status. They are in no lane, so whatever ends or
 * reopens a delivery must call this.
 */
export async function syncMerged(sql: Queryable, carriers: string[]): Promise<void> {
  if (carriers.length === 0) return;
  const merged = await sql<{ event_id: string }[]>`
    update webhook_deliveries d set status = c.status from webhook_deliveries c
    where c.id = any(${carriers}::text[]) and d.event_id = any(c.burst) and d.merged_into = c.id and d.status <> c.status
    returning d.event_id`;
  if (merged.length === 0) return;
  await sql`
    update events e set webhook_failed = m.failed from (
      select app_id, livemode, event_id, bool_or(status = 'failed') as failed from webhook_deliveries
      where event_id = any(${merged.map(({ event_id }) => event_id)}::text[]) group by 1, 2, 3) m
    where e.app_id = any(array[m.app_id]) and e.livemode = m.livemode and e.id = m.event_id
      and e.webhook_failed <> m.failed`;
}
