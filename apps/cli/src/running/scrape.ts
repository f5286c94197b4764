import { setTimeout as delay } from "node:timers/promises";
import { LANE_STATES, ROLE_OF } from "@switchboard/core/lanes/backlog";
import { type Census, takeCensus } from "@switchboard/core/reports/census";
import { Metrics } from "@switchboard/shared/metrics/metrics";
import { pingPostgres } from "@switchboard/shared/postgres/inspect";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

/** The longest that a scrape waits for the servers. */
const PATIENCE_MS = 2000;
const SENDER_STATES = [
  "active",
  "throttled",
  "pending",
  "flagged",
  "banned",
  "polling_conflict",
  "channel_unreachable",
];

/** Callers share a run that is under way, so scrapes cannot pile queries on a server that hangs. */
function shared(work: () => Promise<unknown>): () => Promise<boolean> {
  let running: Promise<boolean> | undefined;
  return () => {
    running ??= work()
      .then(
        () => true,
        () => false,
      )
      .finally(() => {
        running = undefined;
      });
    return Promise.race([running, delay(PATIENCE_MS, false, { ref: false })]);
  };
}

/**
 * Gives the text of a scrape: this process's own metrics, and the cluster's. Every process reports the cluster's,
 * so the backlog of a role is still known when all of its workers are dead. Never fails.
 */
export function createScraper(runtime: Runtime): () => Promise<string> {
  const { sql, redis, metrics } = runtime;
  const key = runtime.redisKey("census");
  const keptMs = 5 * runtime.timing.sweepMs;
  const warn = warnSparingly(runtime.log, "The backlog could not be counted for the metrics");
  const up = metrics.gauge("switchboard_server_up", "Whether this process reaches the server.", "server");
  let latest: { census: Census; at: number } | undefined;

  const checkPostgres = shared(() => pingPostgres(sql));
  const checkRedis = shared(() => redis.ping());
  const refresh = shared(async () => {
    // Kept in Redis, so that the cost to Postgres does not grow with the number of processes.
    const kept = await redis.get(key).catch(() => null);
    const census: Census | undefined = kept ? JSON.parse(kept) : await takeCensus(runtime).catch(warn);
    latest = census && { census, at: performance.now() };
    if (census && !kept) redis.set(key, JSON.stringify(census), "PX", keptMs).catch(() => {});
  });

  return async () => {
    const [postgresUp, redisUp] = await Promise.all([checkPostgres(), checkRedis(), refresh()]);
    up.labels("postgres").set(Number(postgresUp));
    up.labels("redis").set(Number(redisUp));
    // A count too slow for its own scrape serves the next. Past that, a gap is more honest than an old figure.
    const census = postgresUp && latest && performance.now() - latest.at < 60_000 ? latest.census : undefined;
    return (await metrics.text()) + (census ? await describe(census) : "");
  };
}

function describe({ backlog, workers, senders, setAside, standby }: Census): Promise<string> {
  const metrics = new Metrics();
  const byStage = (name: string, help: string) => metrics.gauge(name, help, "stage", "state");
  const items = byStage("switchboard_backlog_items", "Items in lanes, in the whole cluster.");
  const oldest = byStage("switchboard_backlog_oldest_seconds", "The age of the oldest of them.");
  const overdue = byStage("switchboard_backlog_overdue_seconds", "The longest that a free lane has been due.");
  for (const stage of Object.keys(ROLE_OF)) {
    for (const state of LANE_STATES) {
      const found = backlog.find((group) => group.kind === stage && group.state === state);
      items.labels(stage, state).set(found?.items ?? 0);
      oldest.labels(stage, state).set(found?.oldestSeconds ?? 0);
      if (state === "due" || state === "capped") overdue.labels(stage, state).set(found?.overdueSeconds ?? 0);
    }
  }

  const alive = metrics.gauge("switchboard_workers", "Workers with a fresh heartbeat, in the whole cluster.", "role");
  for (const { role, count } of workers) alive.labels(role).set(count);

  const idle = metrics.gauge("switchboard_workers_standing_by", "Workers whose settings keep them from work.", "role");
  for (const { role } of workers) idle.labels(role).set(standby.filter((worker) => worker.role === role).length);

  const kept = metrics.gauge("switchboard_set_aside_items", "Work that met a fault every time.", "kind");
  for (const kind of [...Object.keys(ROLE_OF), "update"]) kept.labels(kind).set(0);
  for (const { kind, count } of setAside) kept.labels(kind).set(count);

  const bots = metrics.gauge("switchboard_senders", "Senders by status, or by problem if active.", "kind", "state");
  for (const kind of ["shared", "dedicated"]) for (const state of SENDER_STATES) bots.labels(kind, state).set(0);
  for (const { kind, state, count } of senders) bots.labels(kind, state).set(count);
  return metrics.text();
}
