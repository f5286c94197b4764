import { Redis, type RedisOptions } from "ioredis";
import { SetupError } from "../config/setup-error.ts";

export type { Redis };

const DEADLINE_MS = 2000;

/** While Redis is away, commands fail at once and are not sent later: callers decide what to repeat. */
export function createRedis(url: string, onError: (error: unknown) => void, options: RedisOptions = {}): Redis {
  const redis = new Redis(url, {
    protocol: 2,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    connectTimeout: 5000,
    commandTimeout: DEADLINE_MS,
    socketTimeout: 10_000,
    retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
    // After a failover the old primary stays connected, as a replica. Its name leads to the new one.
    reconnectOnError: (error) => error.message.includes("READONLY "),
    ...options,
  });
  redis.on("error", onError);
  return redis;
}

export function untilConnected(redis: Redis): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = (error: NodeJS.ErrnoException) => {
      const cause = /NOAUTH|WRONGPASS/.test(error.message) ? "it refused the password" : (error.code ?? error.message);
      reject(new SetupError(`Redis cannot be reached at REDIS_URL (${cause}): start it, or correct REDIS_URL.`));
    };
    if (redis.status === "ready") return resolve();
    // A clean hang-up is no error to the client, which would try again for ever.
    const hungUp = () => fail(new Error("it hung up, as one that wants rediss:// does"));
    redis
      .once("error", fail)
      .once("close", hungUp)
      .once("ready", () => {
        redis.off("error", fail).off("close", hungUp);
        resolve();
      });
  });
}

/** Refuses a server that would connect and then fail at work. */
export async function checkRedisFits(redis: Redis, prefix: string): Promise<void> {
  const refusal = (cause: string) => new SetupError(`The Redis at REDIS_URL ${cause}.`);
  // BullMQ's worker needs INFO too, and without it spins in a loop that freezes the process.
  const info = await redis.info().catch((error) => {
    if (/NOPERM|unknown command/.test(String(error))) throw refusal("denies this user INFO: allow it +info");
    return "";
  });
  const [, major, minor] = /^redis_version:(\d+)\.(\d+)/m.exec(info) ?? [];
  if (Number(major) * 100 + Number(minor) < 602) throw refusal("is too old: use 6.2 or later");
  if (/^cluster_enabled:1/m.test(info)) throw refusal("is in cluster mode: use a single server");
  if (/^role:slave/m.test(info)) throw refusal("is a replica: give the primary's address");
  // Since Redis 7 a new user has no channels.
  await redis.publish(`${prefix}:answers:check`, "[]").catch((error) => {
    if (/NOPERM/.test(String(error))) throw refusal(`denies this user its channels: allow it &${prefix}:* and @pubsub`);
  });
}

/** Holds back this tick's commands for one write, which wakes Redis once. */
export function writeTogether({ stream, status }: Redis): void {
  if (status !== "ready" || stream.writableCorked) return;
  stream.cork();
  process.nextTick(() => stream.uncork());
}

// The client gives these no code. The words in capitals are the server's own, for when it cannot take a write.
// Redis 6.2 wraps those that a script meets.
const AWAY =
  /^(Stream isn't writeable|Connection is closed|Command timed out|Socket timeout|Command aborted due to connection close|Reached the max retries per request|(ERR Error running script .* -)?(LOADING|READONLY|MASTERDOWN|NOREPLICAS|BUSY|OOM|MISCONF) )/;

/** Goes by the error, since the connection may be back by the time that anyone asks. */
export const isRedisOutage = (error: unknown) => error instanceof Error && AWAY.test(error.message);
