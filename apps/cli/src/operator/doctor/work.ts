import { ROLE_OF, readOverdueLanes } from "@switchboard/core/lanes/backlog";
import { countSetAside } from "@switchboard/core/lanes/set-aside";
import { isRetentionLate } from "@switchboard/core/retention/schedule";
import type { Database } from "@switchboard/shared/postgres/database";
import type { Redis } from "@switchboard/shared/redis/redis";
import { readNamespace } from "@switchboard/shared/runtime/installation";
import { differences } from "@switchboard/shared/runtime/shared-settings";
import { readLivingWorkers } from "@switchboard/shared/runtime/worker";
import { type Check, failure, ok, skipped, warning } from "./findings.ts";

const alive = (role: string, count: number, state = "alive") =>
  count > 0
    ? ok(`${role}: ${count} ${state}.`)
    : failure(`No ${role} is alive.`, `Start \`switchboard serve ${role}\`.`);

export async function* checkWorkers(sql: Database, redis: Redis | undefined, redisPrefix: string): Check {
  const workers = await readLivingWorkers(sql);
  const countOf = (role: string) => workers.filter((worker) => worker.role === role).length;
  for (const role of Object.values(ROLE_OF)) yield alive(role, countOf(role));
  yield* compareSettings(workers);
  if (!redis) return yield skipped("Without Redis, api processes cannot be counted.");
  // An api keeps no heartbeat, but like a dispatcher it listens for the gate's answers.
  const namespace = (await readNamespace(sql, redisPrefix)).current;
  const listeners = (await redis.pubsub("CHANNELS", `${namespace}:answers:*`)).length;
  if (listeners === 0 && countOf("dispatcher") > 0) {
    yield failure("The processes are not on this Redis.", "Give all the same REDIS_URL and REDIS_PREFIX.");
  } else yield alive("api", listeners - countOf("dispatcher"), "connected");
}

async function* compareSettings(living: Awaited<ReturnType<typeof readLivingWorkers>>): Check {
  const workers = living.flatMap(({ settings, ...worker }) => (settings ? { ...worker, settings } : []));
  const nameOf = ({ role, id, process }: (typeof workers)[number]) => `${role} ${id} (${process})`;
  const fix = (name: string) => `Unless a change is being rolled out, give every process the same ${name}.`;
  for (const worker of workers) {
    const { standby } = worker;
    if (standby) yield warning(`The ${nameOf(worker)} takes no work, because of its ${standby}.`, fix(standby));
  }
  for (const { name, odd } of differences(workers)) {
    if (odd.every(({ standby }) => standby === name)) continue;
    yield warning(`${name} differs from the other workers' on: ${odd.map(nameOf).join(", ")}.`, fix(name));
  }
}

export async function* checkLanes(sql: Database): Check {
  const setAside = await countSetAside(sql);
  if (setAside.length > 0) {
    yield warning(
      `Set aside after repeated faults: ${setAside.map(({ kind, count }) => `${count} ${kind}`).join(", ")}.`,
      "See `switchboard set-aside list` and the workers' logs, then retry or drop it.",
    );
  }
  const stuck = await readOverdueLanes(sql);
  for (const { kind, count, minutes, target } of stuck) {
    yield warning(
      `Overdue ${kind} lanes: ${count}, by up to ${minutes} min, most of them for ${target.split("/")[0]}.`,
      `Check that sender or endpoint and the ${ROLE_OF[kind]}'s log, or run more ${ROLE_OF[kind]}s.`,
    );
  }
  if (stuck.length === 0) yield ok("No lane is overdue.");
  if (await isRetentionLate(sql))
    yield warning("Retention has not run for over an hour.", "Start a gate, or read its log.");
}
