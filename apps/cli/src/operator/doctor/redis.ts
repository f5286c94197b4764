import type { Redis } from "@switchboard/shared/redis/redis";
import { type Check, checkClock, failure, ok, warning } from "./findings.ts";

const MiB = 1024 * 1024;
/** The streams at their caps, with their consumers stopped. */
const ROOM_MIB = 320;

// INFO rather than CONFIG, which hosted servers often forbid.
export async function* checkRedis(redis: Redis): Check {
  const info = Object.fromEntries((await redis.info()).split("\r\n").map((line) => line.split(":")));
  const [major = 0, minor = 0] = String(info.redis_version).split(".").map(Number);
  const version = info.valkey_version ? `Valkey ${info.valkey_version}` : `Redis ${info.redis_version}`;
  yield major * 100 + minor >= 602 ? ok(`${version}.`) : failure(`${version} is too old.`, "Use 6.2 or later.");
  if (info.role === "slave") yield failure("This Redis is a replica.", "Point REDIS_URL at the primary.");
  if (info.cluster_enabled === "1") yield failure("This Redis is in cluster mode.", "Use a single server.");
  if (info.maxmemory_policy !== "noeviction") {
    yield warning(
      `maxmemory-policy is ${info.maxmemory_policy}, which drops limits and timers.`,
      "Set it to noeviction.",
    );
  }
  const limit = Number(info.maxmemory);
  if (limit > 0 && (limit < ROOM_MIB * MiB || Number(info.used_memory) > 0.9 * limit)) {
    yield warning(
      `${Math.round(info.used_memory / MiB)} of ${Math.round(limit / MiB)} MiB of memory are in use.`,
      `Raise maxmemory: a backlog can take ${ROOM_MIB} MiB.`,
    );
  }
  if (Number(info.connected_clients) > 0.9 * Number(info.maxclients)) {
    yield warning(`${info.connected_clients} of ${info.maxclients} connections are in use.`, "Raise maxclients.");
  }
  yield* checkClock("Redis", async () => {
    const [seconds, microseconds] = await redis.time();
    return Number(seconds) * 1000 + Number(microseconds) / 1000;
  });
}
