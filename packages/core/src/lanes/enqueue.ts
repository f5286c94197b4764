import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { addWork } from "@switchboard/shared/runtime/streams";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy, indexBy } from "@switchboard/shared/util/collections";
import type { Lane, LaneKind } from "./names.ts";
import type { WakeUp } from "./reservations.ts";

/** "Due at once" is stored as a moment ago, so that it is due on a worker whose clock runs behind too. */
export const atOnce = (now: number) => now - 1000;

export const wakeStream = (kind: LaneKind) => `lanes:${kind}`;

interface Entry {
  lane: Lane;
  item: unknown;
  /** Claims the lane, if this entry makes it. */
  token?: string;
}

/** The position of the first item of each lane that was made, by its name. */
export type NewLanes = Partial<Record<string, string>>;

/** Adds items to the ends of their lanes, in the order given. */
export function enqueue(tx: Transaction, entries: Entry[]): void {
  if (entries.length === 0) return;
  const lanes = indexBy(entries, ({ lane }) => lane.name);
  const written = addItems(tx, entries);
  tx.afterCommit(async () => {
    // A lane that was there already has a worker, a wake-up or a due time.
    const made = await written();
    const begun = Object.keys(made).flatMap((name) => lanes.get(name)?.lane ?? []);
    await wake(tx.runtime, begun);
  });
}

export function addItems(tx: Transaction, entries: Entry[], claimant: string | null = null) {
  const given = entries.map(({ lane: { name, kind, app_id, target }, item, token }) => ({
    name,
    kind,
    app_id,
    target,
    item,
    token,
  }));
  return tx.write<NewLanes>("enqueue", given, iso(atOnce(tx.now)), claimant, null);
}

export async function wake(runtime: Runtime, lanes: WakeUp[]): Promise<void> {
  const byKind = groupBy(lanes, ({ kind }) => kind);
  await Promise.all([...byKind].map(([kind, ofKind]) => addWork(runtime, wakeStream(kind), ofKind)));
}

/** For wake-ups that may carry an erased person's words. Sweeps find their lanes. */
export async function dropWakeUps({ redis, redisKey }: Runtime, kind: LaneKind): Promise<void> {
  await redis.xtrim(redisKey(wakeStream(kind)), "MAXLEN", 0);
}
