import type { Database, Queryable } from "@switchboard/shared/postgres/database";
import { callFunction } from "@switchboard/shared/postgres/functions";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Lane, LaneKind } from "./names.ts";

/** A lane's first item, held under a claim. */
export interface ClaimedItem<Item> {
  lane: Lane;
  token: string;
  position: string;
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
  type Found = Omit<ClaimedItem<Item>, "lane" | "token"> & { name: string; ours: boolean | null };
  const found = await callFunction<Found[]>(sql, "claim_lanes", names, reservations, owner, token, iso(now));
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

/** The longest-due free lanes of each target. */
export function findDueLanes(sql: Database, kind: LaneKind, now: number, { size, crowded, few }: SweepPage) {
  return callFunction<Lane[]>(sql, "find_due_lanes", kind, iso(now), size, crowded, few);
}
