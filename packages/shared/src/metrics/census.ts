import { decodeTime } from "ulid";
import { atOnce } from "../lanes/enqueue.ts";
import type { LaneKind } from "../lanes/names.ts";
import { iso } from "../runtime/clock.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Queryable } from "../store/database.ts";

/**
 * - `running`: a live worker holds the lane.
 * - `postponed`: it rests until a retry, a pause or a parked sender lets it go on.
 * - `capped`: it is due, but behind its own app's calls in flight or its own target's retries.
 * - `due`: nothing of its own explains why no worker has it. Only this is the operator's fault.
 *
 * A lane that waits for an ack or for a burst to end is not counted.
 */
export const LANE_STATES = ["running", "postponed", "capped", "due"] as const;

export const ROLE_OF = { send: "gate", webhook: "dispatcher", inbound: "poller" } satisfies Record<LaneKind, string>;

interface Backlog {
  kind: LaneKind;
  state: (typeof LANE_STATES)[number];
  items: number;
  oldestSeconds: number;
  overdueSeconds: number;
}

/** The whole cluster, as Postgres has it. Plain data, so that one process can take it for all. */
export interface Census {
  backlog: Backlog[];
  workers: { role: string; count: number }[];
  senders: { kind: string; state: string; count: number }[];
  setAside: { kind: string; count: number }[];
  /** Workers that take no work, because a setting differs from their peers'. */
  standby: { role: string; process: string; setting: string }[];
}

export function takeCensus({ sql, clock, tempo }: Runtime): Promise<Census> {
  return sql.begin(async (sql) => {
    // Unlike all other queries these read whole tables, and one pass is far cheaper than a look-up for each lane.
    await sql`
      select set_config('enable_seqscan', 'on', true), set_config('enable_hashjoin', 'on', true),
        set_config('plan_cache_mode', 'force_custom_plan', true), set_config('work_mem', '32MB', true),
        set_config('max_parallel_workers_per_gather', '0', true), set_config('statement_timeout', '10s', true)`;
    // A dead worker's row stays until another deletes it, and there may be no other.
    const alive = await sql<{ id: string; role: string; process: string; standby: string | null }[]>`
      select id, role, process, standby from workers where seen_at > now() - ${tempo.leaseMs}::int * interval '1 ms'`;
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
    const setAside = await sql<Census["setAside"]>`select kind, count(*)::int from set_aside group by 1 order by 1`;
    const standby = alive.flatMap(({ role, process, standby }) => (standby ? { role, process, setting: standby } : []));
    const backlog = await readBacklog(sql, alive, clock.now());
    return { workers, senders: [...senders], setAside: [...setAside], standby, backlog };
  });
}

async function readBacklog(sql: Queryable, alive: { id: string; role: string }[], now: number): Promise<Backlog[]> {
  const staffed = Object.entries(ROLE_OF).flatMap(([kind, role]) => (alive.some((it) => it.role === role) ? kind : []));
  const groups = await sql<(Pick<Backlog, "kind" | "state" | "items"> & { first: string; due_at: Date })[]>`
    with targets as (
      select kind, app_id, target, count(*) as items, min(position) as first, min(due_at) as due_at,
        case when owner = any(${alive.map(({ id }) => id)}::text[]) then 'running'
          when due_at > ${iso(now)} then 'postponed' else 'due' end as state
      from lanes join lane_items on lane = name
      where (rests_until = due_at and due_at > ${iso(now)}) is not true group by 1, 2, 3, 7),
    judged as (
      select kind, items, first, due_at,
        case when state = 'due' and kind = any(${staffed}::text[]) and (
          bool_or(state = 'running') over (partition by kind, app_id) or
          bool_or(state = 'postponed') over (partition by kind, target)) then 'capped' else state end as state
      from targets)
    select kind, state, sum(items)::int as items, min(first) as first, min(due_at) as due_at from judged group by 1, 2`;
  if (groups.length === 0) return [];
  const firsts = await sql<{ position: string; origin: string | null }[]>`
    select position, coalesce(item ->> 'receivedAt', item ->> 'dueAt', item ->> 'message',
      case when json_typeof(item) = 'string' then item #>> '{}' end) as origin
    from lane_items where position = any(${groups.map(({ first }) => first)}::bigint[])`;

  return groups.map(({ kind, state, items, first, due_at }) => {
    const overdueMs = Math.max(0, atOnce(now) - due_at.getTime());
    const since = timeOf(firsts.find(({ position }) => position === first)?.origin) ?? now - overdueMs;
    return { kind, state, items, oldestSeconds: Math.max(0, now - since) / 1000, overdueSeconds: overdueMs / 1000 };
  });
}

/** An item has the time it was received or due, or an id that tells when it was made. A notice or a change has neither. */
function timeOf(origin: string | null | undefined): number | undefined {
  if (!origin) return undefined;
  return origin.includes("_") ? decodeTime(origin.slice(-26)) : Number(origin);
}
