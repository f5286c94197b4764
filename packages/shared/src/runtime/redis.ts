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
    redis.once("error", fail).once("ready", () => {
      redis.off("error", fail);
      resolve();
    });
  });
}

/** Holds back this tick's commands for one write, which wakes Redis once. */
export function writeTogether({ stream, status }: Redis): void {
  if (status !== "ready" || stream.writableCorked) return;
  stream.cork();
  process.nextTick(() => stream.uncork());
}
