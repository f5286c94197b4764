import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { addWork } from "@switchboard/shared/runtime/streams";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy } from "@switchboard/shared/util/collections";
import type { Fragment } from "postgres";
import type { Lane, LaneKind } from "./names.ts";
import type { WakeUp } from "./reservations.ts";

/** "Due at once" is stored as a moment ago, so that it is due on a worker whose clock runs behind too. */
export const atOnce = (now: number) => now - 1000;

export const wakeStream = (kind: LaneKind) => `lanes:${kind}`;

interface Entry {
  lane: Lane;
  item: unknown;
}

/** Adds items to the ends of their lanes, in the order given. */
export function enqueue(tx: Transaction, entries: Entry[]): void {
  if (entries.length === 0) return;
  const firsts = [...groupBy(entries, ({ lane }) => lane.name).values()].map(([first]) => first);
  const lanes = firsts.map(({ lane }) => lane);
  const written = tx.send(insertLanes(tx, lanes), insertItems(tx, entries));
  tx.afterCommit(async () => {
    // A lane that was there already has a worker, a wake-up or a due time.
    const [created] = await written;
    const names = new Set(created.map(({ name }) => name));
    await wake(tx.runtime, firsts.filter(({ lane }) => names.has(lane.name)).map(announcement));
  });
}

const announcement = ({ lane, item }: Entry): Lane =>
  typeof item === "string" ? Object.assign({ first: item }, lane) : lane;

export function insertLanes(tx: Transaction, lanes: (Lane & { owner?: string; token?: string })[]) {
  const given = tx.sql`json_to_recordset(${rows(tx.sql, lanes)}) l(name text, kind text, app_id text, target text, owner text, token text, reserved_until timestamptz)`;
  return insertLanesFrom(tx, given);
}

export function insertItems({ sql }: Transaction, entries: Entry[]) {
  const items = entries.map(({ lane, item }) => ({ lane: lane.name, item }));
  return insertItemsFrom(sql, sql`select * from json_to_recordset(${rows(sql, items)}) i(lane text, item json)`);
}

/**
 * Locks the lanes that exist, makes the others and gives their names. It must come before their items are added.
 * `source` is a table `l` of name, kind, app_id, target, owner, token and reserved_until.
 */
export function insertLanesFrom({ sql, now }: Transaction, source: Fragment) {
  // DO UPDATE locks a lane that exists even when it changes nothing. With DO NOTHING its worker could
  // find it empty and delete it under the new items.
  return sql<{ name: string }[]>`
    insert into lanes (name, kind, app_id, target, owner, token, reserved_until, due_at)
    select l.*, ${iso(atOnce(now))}::timestamptz from ${source} order by l.name collate "C"
    on conflict (name) do update set kind = excluded.kind where false
    returning name, token`;
}

/** `items` selects each item's lane and JSON, in order. */
export const insertItemsFrom = (sql: Queryable, items: Fragment) =>
  sql<{ position: string }[]>`insert into lane_items (lane, item) ${items} returning lane, position`;

export async function wake(runtime: Runtime, lanes: WakeUp[]): Promise<void> {
  const byKind = groupBy(lanes, ({ kind }) => kind);
  await Promise.all([...byKind].map(([kind, ofKind]) => addWork(runtime, wakeStream(kind), ofKind)));
}

/** For wake-ups that may carry an erased person's words. Sweeps find their lanes. */
export async function dropWakeUps({ redis, redisKey }: Runtime, kind: LaneKind): Promise<void> {
  await redis.xtrim(redisKey(wakeStream(kind)), "MAXLEN", 0);
}
