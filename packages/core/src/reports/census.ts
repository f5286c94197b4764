import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { readLivingWorkers } from "@switchboard/shared/runtime/worker";
import { type Backlog, ROLE_OF, readBacklog } from "../lanes/backlog.ts";
import { countSetAside } from "../lanes/set-aside.ts";

/** The whole cluster, as Postgres has it. Plain data, so that one process can take it for all. */
export interface Census {
  backlog: Backlog[];
  workers: { role: string; count: number }[];
  senders: { kind: string; state: string; count: number }[];
  setAside: { kind: string; count: number }[];
  /** Workers that take no work, because a setting differs from their peers'. */
  standby: { role: string; process: string; setting: string }[];
}

export function takeCensus({ sql, clock, timing }: Runtime): Promise<Census> {
  return sql.begin(async (sql) => {
    // These read whole tables.
    await sql`
      select set_config('work_mem', '32MB', true),
        set_config('max_parallel_workers_per_gather', '0', true), set_config('statement_timeout', '10s', true)`;
    const alive = await readLivingWorkers(sql, timing.leaseMs);
    const workers = Object.values(ROLE_OF).map((role) => ({
      role,
      count: alive.filter((worker) => worker.role === role).length,
    }));
    const senders = await sql<Census["senders"]>`
      select case when app_id is null then 'shared' else 'dedicated' end as kind,
        case when status <> 'active' then status
          else coalesce(problem ->> 'code', case when throttled_until is null then status else 'throttled' end)
        end as state, count(*)::int
      from senders group by 1, 2`;
    const setAside = await countSetAside(sql);
    const standby = alive.flatMap(({ role, process, standby }) => (standby ? { role, process, setting: standby } : []));
    const backlog = await readBacklog(sql, alive, clock.now());
    return { workers, senders: [...senders], setAside: [...setAside], standby, backlog };
  });
}
