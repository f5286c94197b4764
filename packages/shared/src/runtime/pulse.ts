import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../config/setup-error.ts";
import type { Runtime } from "./runtime.ts";

/** The Redis key that holds the cluster's latest heartbeat, for a few beats. */
export const PULSE = "pulse";

/** Tells Redis of a heartbeat that is committed. `seenAt` is as Postgres wrote it. */
export function showPulse({ redis, redisKey, timing }: Runtime, worker: string, seenAt: string): void {
  redis.set(redisKey(PULSE), JSON.stringify([worker, seenAt]), "PX", 3 * timing.heartbeatMs).catch(() => {});
}

/**
 * A physical copy of a database has its original's namespace, as a promoted replica has. What gives a copy away is that
 * new heartbeats keep arriving in Redis which its own `workers` table lacks.
 */
export async function refuseCopy({ sql, redis, redisKey, timing }: Runtime): Promise<void> {
  // One or two may be of a worker that has just left, or from before a failover.
  const foreign = new Set<string>();
  while (foreign.size < 3) {
    const pulse = await redis.get(redisKey(PULSE));
    if (!pulse) return;
    const [worker, seenAt] = JSON.parse(pulse) as [string, string];
    const known =
      await sql`select from workers where id = ${worker} and extract(epoch from seen_at) >= ${seenAt}::numeric`;
    if (known.count > 0) return;
    foreign.add(pulse);
    await sleep(timing.heartbeatMs / 4);
  }
  throw new SetupError(
    "Another copy of this database has workers on this Redis: on the one that is the copy, run `switchboard restored --copy` first.",
  );
}
