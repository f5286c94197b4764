import { hostname } from "node:os";
import { type Id, newId } from "../contract/ids.ts";
import { json, openDatabase, type Queryable } from "../postgres/database.ts";
import { endStalledSessions } from "../postgres/inspect.ts";
import { latestVersion } from "../postgres/migrate.ts";
import { pause, repeat } from "../util/async.ts";
import { warnSparingly } from "./logger.ts";
import { showPulse } from "./pulse.ts";
import type { Runtime } from "./runtime.ts";
import { type Peer, type SharedSettings, sharedSettings, standbyReason } from "./shared-settings.ts";

/** A row in `workers`, kept alive by a heartbeat. What a missing row owned, anyone may take. */
export interface Worker {
  id: Id<"wrk">;
  /** Goes up each time this worker finds that the others had declared it dead. */
  life(): number;
  /** Whether nobody can have taken this worker for dead since `life()` last changed. */
  isFresh(): boolean;
  /** Resolves when it is fresh. */
  confirmed(signal: AbortSignal): Promise<void> | undefined;
  /** Calls `listener` whenever another worker of this role has gone, so that its work need not wait for a sweep. */
  onPeerGone(listener: () => void): void;
  /** Whether its settings make it leave all work to its peers. */
  standsBy(): boolean;
  /** Tells its peers that it takes no more work, so that one which stands by steps in. */
  retire(): void;
  leave(): Promise<void>;
}

export async function joinWorkers(runtime: Runtime, role: string): Promise<Worker> {
  const { timing } = runtime;
  // A connection of its own: behind a busy pool, or on a dead socket, a living worker would be taken for dead.
  const sql = await openDatabase(runtime.config.databaseUrl, `${role} heartbeat`, { connections: 1, querySeconds: 3 });
  const id = newId("wrk");
  let life = 0;
  let lastBeat = Number.NEGATIVE_INFINITY;
  let steadySince = 0;
  let peers: string[] = [];
  const settings = sharedSettings(runtime.config);
  let standby: string | undefined;
  let retired = false;
  const listeners: (() => void)[] = [];

  let stallsEndedAt = performance.now();
  const warnOfStalls = warnSparingly(runtime.log, "Could not end the transactions of frozen processes");

  async function beat() {
    const started = performance.now();
    const serving = !retired && runtime.redis.status === "ready";
    const [renewed] = await sql<{ at: string }[]>`
      update workers set seen_at = now(), serving = ${serving}, standby = ${standby ?? null} where id = ${id}
      returning extract(epoch from seen_at)::text as at`;
    if (renewed) showPulse(runtime, id, renewed.at);
    else {
      life++;
      await sql`
        insert into workers (id, role, seen_at, process, settings, migration)
        values (${id}, ${role}, now(), ${`${hostname()}, pid ${process.pid}`}, ${json(sql, settings)}, ${latestVersion()}) on conflict do nothing`;
    }
    if (performance.now() - lastBeat > timing.leaseMs / 2) steadySince = performance.now();
    lastBeat = started;
    // After an outage everyone looks dead, so only a worker that has been heard for a whole lease judges.
    const judges = started - steadySince > timing.leaseMs;
    const living = await sql<(Peer & { serves: boolean })[]>`
      with dead as (
        delete from workers where ${judges} and seen_at < now() - ${timing.leaseMs}::int * interval '1 ms' returning id)
      select id, settings,
        serving and settings is not null and seen_at > now() - ${timing.leaseMs / 2}::float * interval '1 ms' as serves
      from workers where role = ${role} and id not in (select id from dead)`;
    const stoodBy = standby;
    standby = standbyReason(
      role,
      { id, settings },
      living.filter((peer) => peer.serves && peer.id !== id),
      runtime.config.declared,
    );
    if (standby !== stoodBy) {
      if (standby)
        runtime.log.warn({ setting: standby }, "A setting differs from its peers', so this worker stands by");
      else runtime.log.info("This worker no longer stands by");
      await sql`update workers set standby = ${standby ?? null} where id = ${id}`;
    }
    const known = peers;
    peers = living.map((peer) => peer.id);
    const stepsIn = stoodBy !== undefined && standby === undefined;
    const takesOver = stepsIn || known.some((peer) => !peers.includes(peer));
    // Claims skip locked rows, so no lock timeout would reveal a frozen process that holds them.
    if (takesOver || started - stallsEndedAt > timing.leaseMs) {
      stallsEndedAt = started;
      await endStalledSessions(sql, timing.stallMs).catch(warnOfStalls);
    }
    if (takesOver) for (const listener of listeners) listener();
  }

  try {
    await beat();
  } catch (error) {
    await sql.end({ timeout: 0 });
    throw error;
  }
  const heartbeat = repeat(timing.heartbeatMs, beat, warnSparingly(runtime.log, "The heartbeat failed"));
  const isFresh = () => performance.now() - lastBeat < timing.leaseMs * 0.75;

  async function untilFresh(signal: AbortSignal) {
    while (!isFresh()) {
      signal.throwIfAborted();
      await pause(timing.heartbeatMs / 4, signal);
    }
  }

  return {
    id,
    life: () => life,
    isFresh,
    confirmed: (signal) => (isFresh() ? undefined : untilFresh(signal)),
    onPeerGone: (listener) => void listeners.push(listener),
    standsBy: () => standby !== undefined,
    retire() {
      retired = true;
      heartbeat.trigger();
    },
    async leave() {
      await heartbeat.stop();
      // If this fails the lease runs out instead.
      await sql`delete from workers where id = ${id}`.catch(() => {});
      await sql.end({ timeout: 1 });
    },
  };
}

/** The workers that have been heard of lately. A dead one's row stays until another worker deletes it. */
export function readLivingWorkers(sql: Queryable, leaseMs = 9000) {
  return sql<{ id: string; role: string; process: string; standby: string | null; settings: SharedSettings | null }[]>`
    select id, role, process, standby, settings from workers
    where seen_at > now() - ${leaseMs}::int * interval '1 ms' order by id`;
}
