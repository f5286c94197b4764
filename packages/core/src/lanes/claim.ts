import type { Database, Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Lane, LaneKind } from "./names.ts";

/** A lane's first item, held under a claim. */
export interface ClaimedItem<Item> {
  lane: Lane;
  token: string;
  /** Null in a lane that was emptied from outside. */
  position: string | null;
  item: Item;
  /** A worker died holding this item, and may have acted on it. */
  interrupted: boolean;
  /** Held under a reservation, which covers this item only. */
  reserved?: boolean;
}

interface Claim {
  owner: string;
  /** Repeating a claim with its token gives the same lanes, so a lost answer strands none. */
  token: string;
  now: number;
}

/** Claims those of `lanes` that are due and free. `busy` ones were locked by a writer, and are worth another try. */
export async function claimLanes<Item>(sql: Queryable, lanes: Lane[], { owner, token, now }: Claim) {
  const names = lanes.map(({ name }) => name);
  const reservations = lanes.flatMap(({ reservation }) => reservation ?? []);
  const [, found] = await sql.batch([
    sql`
      update lanes l
      set owner = ${owner}, token = ${token}, hurried = false, interrupted = l.interrupted or l.owner is not null
      where name = any(array(
        select name from lanes where name = any(${names}::text[]) and ${claimable(sql, now, reservations)}
          and token is distinct from ${token}
        for no key update skip locked))`,
    // A statement of its own: the snapshot above may be older than the last owner's last step.
    sql<(Omit<ClaimedItem<Item>, "lane" | "token"> & { name: string; ours: boolean | null })[]>`
      select name, token = ${token} as ours, interrupted, i.position, i.item
      from lanes left join lateral (
        select position, item from lane_items where lane = name order by position limit 1) i on true
      where name = any(${names}::text[]) and (token = ${token} or ${claimable(sql, now, reservations)})`,
  ]);
  const byName = new Map(found.map((row) => [row.name, row]));
  const heads: ClaimedItem<Item>[] = [];
  const busy: Lane[] = [];
  for (const lane of lanes) {
    const row = byName.get(lane.name);
    if (!row) continue;
    const { position, item, interrupted } = row;
    if (row.ours) heads.push({ lane, token, position, item, interrupted });
    else busy.push(lane);
  }
  return { heads, busy };
}

interface SweepPage {
  size: number;
  /** Targets of which the worker knows plenty already, and how many to read for each of those. */
  crowded: string[];
  few: number;
}

/** The longest-due free lanes of each target. Hops from target to target, so one's backlog hides no other. */
export async function findDueLanes(sql: Database, kind: LaneKind, now: number, page: SweepPage): Promise<Lane[]> {
  return sql<Lane[]>`
    with recursive targets as (
      (select target from lanes where kind = ${kind} order by target limit 1)
      union all
      select (select target from lanes where kind = ${kind} and target > t.target order by target limit 1)
      from targets t where t.target is not null)
    select due.* from targets t, lateral (
      select name, kind, app_id, target from lanes
      where kind = ${kind} and target = t.target and ${claimable(sql, now)}
      order by due_at limit case when t.target = any(${page.crowded}::text[]) then ${page.few}::int else ${page.size}::int end) due`;
}

function claimable(sql: Queryable, now: number, reservations: string[] = []) {
  return sql`(due_at <= ${iso(now)} and case
    when owner is not null then not exists (select from workers w where w.id = owner)
    else token is null or reserved_until < now() or token = any(${reservations}::text[]) end)`;
}
