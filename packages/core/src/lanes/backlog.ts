import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { decodeTime } from "ulid";
import { atOnce } from "./enqueue.ts";
import type { LaneKind } from "./names.ts";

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

export interface Backlog {
  kind: LaneKind;
  state: (typeof LANE_STATES)[number];
  items: number;
  oldestSeconds: number;
  overdueSeconds: number;
}

export async function readBacklog(
  sql: Queryable,
  alive: { id: string; role: string }[],
  now: number,
): Promise<Backlog[]> {
  const staffed = Object.entries(ROLE_OF).flatMap(([kind, role]) => (alive.some((it) => it.role === role) ? kind : []));
  const groups = await sql<(Pick<Backlog, "kind" | "state" | "items"> & { first: string; due_at: Date })[]>`
    with targets as (
      select kind, app_id, target, count(*) + coalesce(sum(behind), 0) as items, min(position) as first, min(due_at) as due_at,
        case when owner = any(${alive.map(({ id }) => id)}::text[]) then 'running'
          when due_at > ${iso(now)} then 'postponed' else 'due' end as state
      from lanes left join (select lane, count(*) as behind from lane_tails group by lane) i on lane = name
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
    from lanes where position = any(${groups.map(({ first }) => first)}::bigint[])`;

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

/** Lanes that have been due for over a minute, by kind. One that a living worker holds is moving. */
export function readOverdueLanes(sql: Queryable) {
  return sql<{ kind: LaneKind; count: number; minutes: number; target: string }[]>`
    select kind, count(*)::int, (extract(epoch from now() - min(due_at)) / 60)::int as minutes,
      mode() within group (order by target) as target
    from lanes l where due_at < now() - interval '1 minute'
      and not exists (select from workers where id = l.owner and seen_at > now() - interval '9 s')
    group by kind order by kind`;
}

/** How many of people's files wait because of a fault of ours. */
export async function countStuckDownloads(sql: Queryable): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*)::int from lanes where kind = 'inbound' and item ->> 'ownFaults' is not null`;
  return count;
}
