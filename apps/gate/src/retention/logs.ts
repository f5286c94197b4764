import type { Position } from "@switchboard/shared/log/events";
import { inScope, type Scope } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { BATCH, drain, type Pass, walk } from "./pass.ts";

/** Takes the old beginning off every log. An event's deliveries go with it. */
export function trimLogs(pass: Pass): Promise<void> {
  return walk(pass, { table: "apps", key: "id" }, async (apps) => {
    const logs = await pass.batch(
      ({ sql }) => sql<Scope[]>`
        select h.app_id, h.livemode from log_heads h, lateral (
          select id from events where app_id = h.app_id and livemode = h.livemode order by id limit 1) first
        where h.app_id = any(${apps}::text[]) and first.id < ${`evt_${pass.horizon}`}`,
    );
    for (const log of logs ?? []) await drain(pass, (tx) => trim(tx, log, pass.horizon));
  });
}

async function trim({ sql }: Transaction, log: Scope, horizon: string): Promise<number> {
  // A retry or replay holds its event, so none can make a delivery pending after the next statement has looked.
  const old = await sql<Position[]>`
    select id, seq::float8 from events where ${inScope(sql, log)} and id < ${`evt_${horizon}`}
    order by id limit ${BATCH} for update`;
  const [awaited] = await sql<{ id: string | null }[]>`
    select min(event_id || '') as id from webhook_deliveries
    where event_id = any(${old.map(({ id }) => id)}::text[]) and status = 'pending'`;
  // Whatever follows an event that must stay stays too: a log has no holes.
  const going = old.filter(({ id }) => !awaited?.id || id < awaited.id);
  const last = going.at(-1);
  if (!last) return 0;

  await sql.batch([
    // A replay's delivery can be too young for its age to vouch for it as a cursor.
    sql`
      with removed as (
        delete from webhook_deliveries where event_id = any(${going.map(({ id }) => id)}::text[])
        returning id, app_id, livemode)
      insert into removed_ids select * from removed where id >= ${`dlv_${horizon}`} on conflict do nothing`,
    sql`delete from events where ${inScope(sql, log)} and id >= ${going[0]?.id ?? ""} and id <= ${last.id}`,
    sql`
      insert into log_starts values (${log.app_id}, ${log.livemode}, ${last.seq}, ${last.id})
      on conflict (app_id, livemode) do update set seq = excluded.seq, id = excluded.id`,
  ]);
  return going.length;
}
