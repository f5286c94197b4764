import type { LaneKind } from "@switchboard/shared/lanes/names";
import { readNamespace } from "@switchboard/shared/runtime/namespace";
import type { Redis } from "@switchboard/shared/runtime/redis";
import { differences, type Peer } from "@switchboard/shared/runtime/shared-settings";
import type { Database } from "@switchboard/shared/store/database";
import { type Check, failure, ok, skipped, warning } from "./findings.ts";

const WORKER_OF: Record<LaneKind, string> = { send: "gate", webhook: "dispatcher", inbound: "poller" };

const alive = (role: string, count: number, state = "alive") =>
  count > 0
    ? ok(`${role}: ${count} ${state}.`)
    : failure(`No ${role} is alive.`, `Start \`switchboard serve ${role}\`.`);

export async function* checkWorkers(sql: Database, redis: Redis | undefined, redisPrefix: string): Check {
  const workers = await sql<{ role: string }[]>`select role from workers where seen_at > now() - interval '9 s'`;
  const countOf = (role: string) => workers.filter((worker) => worker.role === role).length;
  for (const role of Object.values(WORKER_OF)) yield alive(role, countOf(role));
  yield* compareSettings(sql);
  if (!redis) return yield skipped("Without Redis, api processes cannot be counted.");
  // An api keeps no heartbeat, but like a dispatcher it listens for the gate's answers.
  const namespace = (await readNamespace(sql, redisPrefix)).current;
  const listeners = (await redis.pubsub("CHANNELS", `${namespace}:answers:*`)).length;
  if (listeners === 0 && countOf("dispatcher") > 0) {
    yield failure("The processes are not on this Redis.", "Give all the same REDIS_URL and REDIS_PREFIX.");
  } else yield alive("api", listeners - countOf("dispatcher"), "connected");
}

async function* compareSettings(sql: Database): Check {
  const workers = await sql<(Peer & { role: string; process: string; standby: string | null })[]>`
    select id, role, process, settings, standby from workers
    where seen_at > now() - interval '9 s' and settings is not null order by id`;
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
  const setAside = await sql<{ kind: string; count: number }[]>`
    select kind, count(*)::int from set_aside group by kind order by kind`;
  if (setAside.length > 0) {
    yield warning(
      `Set aside after repeated faults: ${setAside.map(({ kind, count }) => `${count} ${kind}`).join(", ")}.`,
      "See `switchboard set-aside list` and the workers' logs, then retry or drop it.",
    );
  }
  // A lane that a live worker holds is moving, or will be released by its call's deadline.
  const stuck = await sql<{ kind: LaneKind; count: number; minutes: number; target: string }[]>`
    select kind, count(*)::int, (extract(epoch from now() - min(due_at)) / 60)::int as minutes,
      mode() within group (order by target) as target
    from lanes l where due_at < now() - interval '1 minute'
      and not exists (select from workers where id = l.owner and seen_at > now() - interval '9 s')
    group by kind order by kind`;
  for (const { kind, count, minutes, target } of stuck) {
    yield warning(
      `Overdue ${kind} lanes: ${count}, by up to ${minutes} min, most of them for ${target.split("/")[0]}.`,
      `Check that sender or endpoint and the ${WORKER_OF[kind]}'s log, or run more ${WORKER_OF[kind]}s.`,
    );
  }
  if (stuck.length === 0) yield ok("No lane is overdue.");
  const late = await sql`select from retention where active_at > 'epoch' and active_at < now() - interval '1 hour'`;
  if (late.length > 0) yield warning("Retention has not run for over an hour.", "Start a gate, or read its log.");
}
