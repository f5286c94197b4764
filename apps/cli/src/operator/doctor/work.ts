import type { LaneKind } from "@switchboard/shared/lanes/names";
import type { Redis } from "@switchboard/shared/runtime/redis";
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
  if (!redis) return yield skipped("Without Redis, api processes cannot be counted.");
  // An api keeps no heartbeat, but like a dispatcher it listens for the gate's answers.
  const listeners = (await redis.pubsub("CHANNELS", `${redisPrefix}:answers:*`)).length;
  if (listeners === 0 && countOf("dispatcher") > 0) {
    yield failure("The processes are not on this Redis.", "Give all the same REDIS_URL and REDIS_PREFIX.");
  } else yield alive("api", listeners - countOf("dispatcher"), "connected");
}

export async function* checkLanes(sql: Database): Check {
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
