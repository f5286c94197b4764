import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as v from "valibot";
import {
  addressRanges,
  count,
  flagOrRanges,
  host,
  httpRoot,
  port,
  postgresUrl,
  redisUrl,
  wholeNumber,
} from "./fields.ts";
import { fileSettings, fileVariables } from "./files.ts";
import { rateSettings, rateVariables } from "./rates.ts";
import { SetupError } from "./setup-error.ts";
import { signInSettings, signInVariables } from "./sign-in.ts";

export type Environment = Record<string, string | undefined>;

const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

const Variables = v.object({
  HOST: v.optional(host, "127.0.0.1"),
  PORT: v.optional(port, "8080"),
  BASE_URL: v.optional(httpRoot("https://switchboard.example.com")),
  METRICS_PORT: v.optional(port),
  SIMULATOR_HOST: v.optional(v.picklist(["127.0.0.1", "0.0.0.0"], "127.0.0.1, or 0.0.0.0 in a container"), "127.0.0.1"),
  SIMULATOR_PORT: v.optional(port),
  DATA_DIR: v.optional(v.string(), ".data"),
  DATABASE_URL: v.optional(postgresUrl),
  REDIS_URL: v.optional(redisUrl),
  REDIS_PREFIX: v.optional(v.pipe(v.string(), v.regex(/^[\w-]+$/, "letters, digits, - and _ only")), "switchboard"),
  SECRET_KEY: v.optional(v.pipe(v.string(), v.minLength(32, "32 or more characters (try `openssl rand -hex 32`)"))),
  SECRET_KEY_PREVIOUS: v.optional(v.pipe(v.string(), v.minLength(32, "the other key, of 32 or more characters"))),
  LOG_LEVEL: v.optional(
    v.pipe(
      v.string(),
      v.toLowerCase(),
      v.transform((level) => (level === "warning" ? "warn" : level)),
      v.picklist(LOG_LEVELS, `one of ${LOG_LEVELS.join(", ")}`),
    ),
  ),
  ...rateVariables,
  ...fileVariables,
  ...signInVariables,
  WEBHOOK_ALLOW_PRIVATE: v.optional(flagOrRanges),
  TRUSTED_PROXIES: v.optional(addressRanges, ""),
  KEY_REQUESTS_PER_MINUTE: v.optional(count, "6000"),
  SANDBOX_KEYS_PER_HOUR: v.optional(wholeNumber(0, 1_000_000_000), "20"),
  STREAMS_PER_KEY: v.optional(count, "20"),
  NEW_CONTACTS_PER_HOUR: v.optional(count, "15"),
  NEW_CONTACTS_PER_DAY: v.optional(count, "50"),
  FREE_PLAN_NEW_CONTACTS_PER_DAY: v.optional(count, "200"),
  RETENTION_DAYS: v.optional(wholeNumber(1, 36_500), "90"),
  SHUTDOWN_GRACE_SECONDS: v.optional(wholeNumber(0, 3600), "25"),
});

/** What spoils a value that looks right to its writer. */
const STRAYS = [
  [/[‘’“”]/, "curly quotes"],
  [/\p{Cf}/u, "an invisible character"],
  [/\s#/, "a comment"],
] as const;

/** A setting that another package declares, such as a vendor's. */
export interface DeclaredSetting {
  /** Its error message completes the sentence "set it to …". */
  schema: v.GenericSchema<string | undefined, unknown>;
  /** The part of its value that workers should agree on, if not all of it. Only a digest of a text is stored. */
  compared?(value: unknown): unknown;
  /** Where gates or pollers differ in it, which go on working: those that have it set, or the majority. */
  prefer?: "set" | "majority";
  /** It matters only while this other setting is on. */
  onlyWith?: string;
}

export type DeclaredSettings = Record<string, DeclaredSetting>;

export const OWN_SETTING_NAMES = Object.keys(Variables.entries);

/** The settings as given. What only `up` can supply (server URLs, the secret key) may be missing. */
export type Settings = ReturnType<typeof parseSettingsWith> & {
  /** Set by `up` while it runs the simulator. */
  simulatorUrl?: string;
};

/** The settings that a role runs with. */
export type Config = Settings & { databaseUrl: string; redisUrl: string; secretKey: string };

export function parseSettingsWith(declared: DeclaredSettings, environment: Environment) {
  const schemas = Object.fromEntries(Object.entries(declared).map(([name, { schema }]) => [name, schema]));
  const all = v.object({ ...schemas, ...Variables.entries });
  const result = v.safeParse(all, tidy(environment, Object.keys(all.entries)), { abortEarly: true });
  if (!result.success) {
    const [issue] = result.issues;
    const name = v.getDotPath(issue) ?? "";
    const stray = STRAYS.find(([pattern]) => pattern.test(environment[name]?.trim() ?? ""))?.[1];
    throw new SetupError(`${name} is not valid${stray ? `, as it holds ${stray}` : ""}: set it to ${issue.message}.`);
  }
  const env = result.output;
  return {
    host: env.HOST,
    port: env.PORT,
    // As a browser spells it, since origins are compared.
    baseUrl: env.BASE_URL
      ? new URL(env.BASE_URL).href.replace(/\/+$/, "")
      : `http://${hostForLinks(env.HOST)}:${env.PORT}`,
    metricsPort: env.METRICS_PORT,
    simulatorHost: env.SIMULATOR_HOST,
    simulatorPort: env.SIMULATOR_PORT ?? env.PORT + 1,
    dataDir: folderAt(env.DATA_DIR),
    databaseUrl: env.DATABASE_URL,
    redisUrl: env.REDIS_URL,
    redisPrefix: env.REDIS_PREFIX,
    secretKey: env.SECRET_KEY,
    previousSecretKey: env.SECRET_KEY_PREVIOUS,
    logLevel: env.LOG_LEVEL,
    declared,
    /** The values of the declared settings, by name. */
    values: Object.fromEntries(Object.entries<unknown>(env).filter(([name]) => name in declared)),
    sendsPerSecond: rateSettings(env),
    ...fileSettings(env),
    ...signInSettings(env),
    webhookAllowPrivate: env.WEBHOOK_ALLOW_PRIVATE,
    trustedProxies: env.TRUSTED_PROXIES,
    keyRequestsPerMinute: env.KEY_REQUESTS_PER_MINUTE,
    sandboxKeysPerHour: env.SANDBOX_KEYS_PER_HOUR,
    streamsPerKey: env.STREAMS_PER_KEY,
    newContactsPerHour: env.NEW_CONTACTS_PER_HOUR,
    newContactsPerDay: env.NEW_CONTACTS_PER_DAY,
    freePlanNewContactsPerDay: env.FREE_PLAN_NEW_CONTACTS_PER_DAY,
    retentionDays: env.RETENTION_DAYS,
    shutdownGraceMs: env.SHUTDOWN_GRACE_SECONDS * 1000,
  };
}

export function requireConfig(settings: Settings): Config {
  return {
    ...settings,
    databaseUrl: required("DATABASE_URL", settings.databaseUrl, "the address of your Postgres"),
    redisUrl: required("REDIS_URL", settings.redisUrl, "the address of your Redis"),
    secretKey: required("SECRET_KEY", settings.secretKey, "32 or more random characters, the same for every role"),
  };
}

export function required(name: string, value: string | undefined, what: string): string {
  if (value === undefined) throw new SetupError(`${name} is not set: set it to ${what}, or use \`switchboard up\`.`);
  return value;
}

/** An empty variable counts as unset. Quotes and line ends come along from env files that Docker reads. */
function tidy(environment: Environment, names: string[]): Environment {
  const entries = names.map((name) => {
    const value = environment[name]?.trim().replace(/^(["'])(.*)\1$/s, "$2");
    return [name, value || undefined];
  });
  return Object.fromEntries(entries);
}

function hostForLinks(host: string): string {
  if (host === "0.0.0.0" || host === "::") return "127.0.0.1";
  return host.includes(":") ? `[${host}]` : host;
}

/** No shell expands a `.env`, so `~` is done here, unless data already lies under a folder of that very name. */
function folderAt(path: string): string {
  return resolve(existsSync(path) ? path : path.replace(/^~(?=\/|$)/, homedir));
}
