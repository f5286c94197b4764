import type { RedisOptions } from "ioredis";
import type { Config } from "../config/config.ts";
import { Metrics } from "../metrics/metrics.ts";
import { type Database, explainUnreachable, openDatabase } from "../postgres/database.ts";
import { checkPostgresFits } from "../postgres/inspect.ts";
import { checkSchema } from "../postgres/migrate.ts";
import { checkRedisFits, createRedis, type Redis, untilConnected } from "../redis/redis.ts";
import { type Clock, systemClock } from "./clock.ts";
import { checkSecretKey, readNamespace } from "./installation.ts";
import { createLogger, type Logger, warnSparingly } from "./logger.ts";
import { createVault, type Vault } from "./secrets.ts";

/** Intervals and deadlines in real time. Tests shorten them. */
interface Timing {
  /** How often workers look for what no wake-up announced. */
  sweepMs: number;
  heartbeatMs: number;
  /** A worker unheard of for this long is dead. */
  leaseMs: number;
  /** A transaction that holds locks is ended if its process has left a statement unfinished for this long. */
  stallMs: number;
  /** How long a caller waits for the gate. */
  commandDeadlineMs: number;
  /** How long an edit or an unsend may wait for its turn. */
  changeDeadlineMs: number;
  /** How long a stopping api keeps idle connections for one more request. */
  drainMs: number;
  webhookTimeoutMs: number;
  downloadTimeoutMs: number;
  pollSeconds: number;
  /** After what share of its life a typing indicator is renewed. */
  typingRenewal: number;
  /** Telegram takes 40 drafts and typing marks per chat in 30 seconds. */
  draftEveryMs: number;
  /** How long the body of a streamed message may bring nothing. */
  textStallMs: number;
  /** How often an open stream is pinged and its key checked again. */
  streamCheckMs: number;
}

const TIMING: Timing = {
  sweepMs: 2000,
  heartbeatMs: 1000,
  leaseMs: 9000,
  stallMs: 4000,
  commandDeadlineMs: 5000,
  changeDeadlineMs: 60_000,
  drainMs: 1000,
  webhookTimeoutMs: 10_000,
  downloadTimeoutMs: 60_000,
  pollSeconds: 25,
  typingRenewal: 0.8,
  draftEveryMs: 1000,
  textStallMs: 60_000,
  streamCheckMs: 30_000,
};

/** What every role runs on. */
export interface Runtime {
  config: Config;
  clock: Clock;
  timing: Timing;
  log: Logger;
  metrics: Metrics;
  sql: Database;
  redis: Redis;
  vault: Vault;
  redisKey(name: string): string;
  /** A connection of its own, for blocking reads or subscriptions. The caller closes it. */
  newRedis(options?: RedisOptions): Redis;
  isReady(): Promise<boolean>;
  close(): Promise<void>;
}

export interface Role {
  stop(): Promise<void>;
}

interface RuntimeOptions {
  name: string;
  clock?: Clock;
  timing?: Partial<Timing>;
}

export async function openRuntime(config: Config, options: RuntimeOptions): Promise<Runtime> {
  const log = createLogger(options.name, config.logLevel ?? "info");
  const vault = createVault(config.secretKey, config.previousSecretKey);
  const sql = await openDatabase(config.databaseUrl, options.name);
  const warn = warnSparingly(log, "Redis cannot be reached");
  let started = false;
  // Only the main connection reports an outage: another that is closed while connecting would report a false one.
  const newRedis = (extra?: RedisOptions) => createRedis(config.redisUrl, () => {}, extra);
  const redis = createRedis(config.redisUrl, (error) => started && warn(error));

  async function close() {
    redis.disconnect();
    await sql.end({ timeout: 2 });
  }

  let namespace: string;
  try {
    await Promise.all([untilConnected(redis), checkSchema(sql).catch(explainUnreachable)]);
    await checkRedisFits(redis, config.redisPrefix);
    await checkPostgresFits(sql);
    await checkSecretKey(sql, vault);
    namespace = (await readNamespace(sql, config.redisPrefix)).current;
  } catch (error) {
    await close();
    throw error;
  }
  started = true;

  return {
    config,
    clock: options.clock ?? systemClock,
    timing: { ...TIMING, ...options.timing },
    log,
    metrics: new Metrics(),
    sql,
    redis,
    vault,
    redisKey: (name) => `${namespace}:${name}`,
    newRedis,
    isReady: () =>
      Promise.all([sql`select 1`, redis.ping()]).then(
        () => true,
        () => false,
      ),
    close,
  };
}
