import { iso } from "../runtime/clock.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { addWork } from "../runtime/work-stream.ts";
import { rows } from "../store/database.ts";
import type { Transaction } from "../store/transaction.ts";
import { groupBy, uniqueBy } from "../util/collections.ts";
import type { Lane, LaneKind } from "./names.ts";

/** "Due at once" is stored as a moment ago, so that it is due on a worker whose clock runs behind too. */
export const atOnce = (now: number) => now - 1000;

export const wakeStream = (kind: LaneKind) => `lanes:${kind}`;

/** Adds items to the ends of their lanes, in the order given. */
export async function enqueue(tx: Transaction, entries: { lane: Lane; item: unknown }[]): Promise<void> {
  if (entries.length === 0) return;
  const { sql } = tx;
  const lanes = uniqueBy(entries, ({ lane }) => lane.name).map(({ lane }) => lane);
  const items = entries.map(({ lane, item }) => ({ lane: lane.name, item }));
  const [created] = await sql.batch([
    // DO UPDATE locks a lane that exists even when it changes nothing. With DO NOTHING its worker could
    // find it empty and delete it under the new items.
    sql<{ name: string }[]>`
      insert into lanes (name, kind, app_id, target, due_at)
      select l.*, ${iso(atOnce(tx.now))}::timestamptz
      from json_to_recordset(${rows(sql, lanes)}) l(name text, kind text, app_id text, target text)
      order by l.name collate "C"
      on conflict (name) do update set kind = excluded.kind where false
      returning name`,
    sql`insert into lane_items (lane, item) select * from json_to_recordset(${rows(sql, items)}) i(lane text, item json)`,
  ]);
  // A lane that was there already has a worker, a wake-up or a due time.
  const names = new Set(created.map(({ name }) => name));
  const fresh = lanes.filter(({ name }) => names.has(name));
  tx.afterCommit(() => wake(tx.runtime, fresh));
}

export async function wake(runtime: Runtime, lanes: Lane[]): Promise<void> {
  const byKind = groupBy(lanes, ({ kind }) => kind);
  await Promise.all([...byKind].map(([kind, ofKind]) => addWork(runtime, wakeStream(kind), ofKind)));
}
