import type { RedisOptions } from "ioredis";
import type { Config } from "../config/config.ts";
import { SetupError } from "../config/setup-error.ts";
import { Registry } from "../metrics/registry.ts";
import { type Database, explainUnreachable, openDatabase } from "../store/database.ts";
import { checkSchema } from "../store/migrate.ts";
import { type Clock, systemClock } from "./clock.ts";
import { createLogger, type Logger, warnSparingly } from "./logger.ts";
import { readNamespace } from "./namespace.ts";
import { checkRedisFits, createRedis, type Redis, untilConnected } from "./redis.ts";
import { createVault, type Vault } from "./secrets.ts";

/** Intervals and deadlines in real time. Tests shorten them. */
interface Tempo {
  /** How often workers look for what no wake-up announced. */
  sweepMs: number;
  heartbeatMs: number;
  /** A worker unheard of for this long is dead. */
  leaseMs: number;
  /** A transaction that holds locks and whose process is silent for this long is ended. */
  stallMs: number;
  /** How long an outcome that holds up nothing may wait for others to share its commit. */
  settleMs: number;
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

const TEMPO: Tempo = {
  sweepMs: 2000,
  heartbeatMs: 1000,
  leaseMs: 9000,
  stallMs: 2000,
  settleMs: 50,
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
  tempo: Tempo;
  log: Logger;
  metrics: Registry;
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
  tempo?: Partial<Tempo>;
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
    tempo: { ...TEMPO, ...options.tempo },
    log,
    metrics: new Registry(),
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

/** Refuses a server that would connect, and then refuse or miscount people's text. */
async function checkPostgresFits(sql: Database): Promise<void> {
  const [{ version, encoding }] = await sql<[{ version: number; encoding: string }]>`
    select current_setting('server_version_num')::int as version, current_setting('server_encoding') as encoding`;
  if (version < 140_000) throw new SetupError("The Postgres at DATABASE_URL is too old: use 14 or later.");
  if (encoding !== "UTF8") {
    throw new SetupError(
      `The database's encoding is ${encoding}, which would lose text: create it with ENCODING 'UTF8'.`,
    );
  }
}

/** The first process seals a value, and every later one must be able to open it. */
async function checkSecretKey(sql: Database, vault: Vault): Promise<void> {
  await sql`insert into installation (secret_key_check) values (${vault.seal("check")}) on conflict do nothing`;
  const [row] = await sql<{ secret_key_check: string }[]>`select secret_key_check from installation`;
  try {
    vault.open(row?.secret_key_check ?? "");
  } catch {
    throw new SetupError("SECRET_KEY is not the key that this database's secrets are encrypted with: set that one.");
  }
}
