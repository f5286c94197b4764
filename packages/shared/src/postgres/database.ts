import postgres, { type Options, type ReservedSql, type Sql, type TransactionSql } from "postgres";
import { SetupError } from "../config/setup-error.ts";
import { isRedisOutage } from "../redis/redis.ts";

export type Database = Sql;
/** The pool, or a transaction on it. */
export type Queryable = Sql | TransactionSql | ReservedSql;

type DriverOptions = Options<Record<string, never>>;

/** The driver reads the URL's options, and the files that they name, before it connects. */
export function openPostgres(url: string, options: DriverOptions): Database {
  // Left alone the driver would not try TLS, where psql does.
  const namesTls = /[?&]ssl(mode|rootcert|cert|key)?=[^&]/.test(url) || process.env.PGSSLMODE || process.env.PGSSL;
  try {
    return postgres(url, namesTls ? options : { ssl: "prefer", ...options });
  } catch (error) {
    throw new SetupError(`DATABASE_URL has an option that cannot be used (${(error as Error).message}): correct it.`);
  }
}

/** The URL's would win over ours, by which `restored` finds running roles and a worker finds stalled ones. */
function withoutApplicationName(url: string): string {
  return url.replace(/(?<=[?&])application_name=[^&]*&?/g, "");
}

/** A frozen process must not keep its locks, nor keep others waiting for them. */
const TIMEOUTS = { lock_timeout: 2000, idle_in_transaction_session_timeout: 5000 };

const TRANSACTION_SETTINGS = {
  ...TIMEOUTS,
  jit: "off",
  // The default suits spinning disks. With it, a long history that the statistics show as short is read whole for each batch.
  random_page_cost: 1,
};

// A plan that is kept would still suit an empty table when that is full. Only the SQL functions keep theirs.
const SETTINGS = { ...TRANSACTION_SETTINGS, plan_cache_mode: "force_custom_plan" };

const LIMITS = { connections: 10, querySeconds: 15 };

function createDatabase(url: string, name: string, limits = LIMITS, more: DriverOptions = {}): Database {
  return openPostgres(withoutApplicationName(url), {
    max: limits.connections,
    idle_timeout: 30,
    connect_timeout: 3,
    queue_timeout: 4,
    query_timeout: limits.querySeconds,
    cancel_timeout: 1,
    backoff: (attempt) => Math.min(attempt / 10, 1),
    onnotice: () => {},
    transform: { undefined: null },
    connection: { application_name: `switchboard ${name}`, ...SETTINGS },
    ...more,
  });
}

/** Behind a pooler, neither settings nor prepared statements last. There each transaction makes its own settings. */
export async function openDatabase(url: string, name: string, limits = LIMITS): Promise<Database> {
  let sql = createDatabase(url, name, limits);
  try {
    if (await takesSettings(sql)) return sql;
    await sql.end({ timeout: 0 });
    sql = createDatabase(url, name, limits, {
      prepare: false,
      // A pooler gives the session away after the first answer, and the answer to a statement behind it is lost.
      max_pipeline: 1,
      connection: { application_name: `switchboard ${name}` },
    });
    await sql`select 1`;
    return sql;
  } catch (error) {
    await sql.end({ timeout: 0 });
    return explainUnreachable(error);
  }
}

/** The statements that open a transaction on a connection of this pool. */
export function beginning(sql: ReservedSql, pool: Database) {
  const settings = pool.options.prepare ? [] : Object.entries(TRANSACTION_SETTINGS);
  return [
    sql`begin`,
    ...settings.map(([name, value]) => sql.unsafe(`set local ${name} = ${value}`, [], { simple: false } as never)),
  ];
}

/** Whether the settings that a connection names as it starts reach Postgres. */
async function takesSettings(sql: Database): Promise<boolean> {
  try {
    // Not prepared, which would leave a statement behind on a session that a pooler shares.
    const taken = await sql`select name from pg_settings where source = 'client'`.simple();
    return Object.keys(SETTINGS).every((setting) => taken.some(({ name }) => name === setting));
  } catch (error) {
    if (refusedParameter(error)) return false;
    throw error;
  }
}

const refusedParameter = (error: unknown) =>
  /(?:unrecognized configuration|unsupported startup) parameter(?: in options)?:? "?([\w.]+)/.exec(String(error))?.[1];

/** Rows as one parameter, for `json_to_recordset`: one prepared statement serves every batch size. */
export function rows(sql: Queryable, values: readonly object[]) {
  return sql.typed(values as never, 114);
}

/** A value for a `json` column. */
export function json(sql: Queryable, value: object | null | undefined) {
  return value ? sql.typed(value as never, 114) : null;
}

export const codeOf = (error: unknown) => String((error as { code?: unknown } | undefined)?.code ?? "");

/** A value was refused as malformed or too large, and would be again. */
export const isDataFault = (error: unknown) => /^(22|54)...$/.test(codeOf(error));

export const isUniqueViolation = (error: unknown) => codeOf(error) === "23505";

/** Raised by the SQL function `assume`. */
export const isWrongAssumption = (error: unknown) => codeOf(error) === "SB001";

/** A lock timeout, a deadlock, or a row that changed between a read and its lock. */
export const isContention = (error: unknown) => ["55P03", "40P01"].includes(codeOf(error)) || isWrongAssumption(error);

/** Postgres or Redis is away or overloaded, and the same work may succeed later. */
export function isOutage(error: unknown): boolean {
  const away = /^((08|53|57)...|25P03|25006|CONNECT(ION)?_\w+|(QUEUE|QUERY)_TIMEOUT|CANCEL_UNANSWERED)$/;
  const network = /^(ECONN\w+|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$/;
  return away.test(codeOf(error)) || network.test(codeOf(error)) || isContention(error) || isRedisOutage(error);
}

/** For a process that is starting: turns a failed connection into advice. */
export function explainUnreachable(error: unknown): never {
  const code = codeOf(error);
  // Poolers give one code for every refusal, so only their words tell.
  const said = error instanceof postgres.PostgresError ? error.message : "";
  if (code === "3D000" || /^no such database/.test(said))
    throw new SetupError("The database in DATABASE_URL does not exist: create it, or correct the name.");
  if (/(SSL|TLS)( connection is)? required|connection is insecure/i.test(said))
    throw new SetupError("Postgres takes only TLS connections: set sslmode=require in DATABASE_URL.");
  if (said.includes("pg_hba.conf")) {
    const [tried, other] = /no encryption|SSL off/.test(said) ? ["without", "require"] : ["with", "disable"];
    throw new SetupError(
      `Postgres does not let this host and user in ${tried} TLS: set sslmode=${other} in DATABASE_URL, or allow them in pg_hba.conf.`,
    );
  }
  if (code.startsWith("28") || /authentication failed/.test(said))
    throw new SetupError("Postgres refused the user or password in DATABASE_URL: correct them.");
  if (code === "42501")
    throw new SetupError("The user in DATABASE_URL lacks rights in its database: make it the owner.");
  if (/SSL|TLS|CERT|UNABLE_TO_VERIFY|CHANNEL_BINDING/.test(code))
    throw new SetupError(
      `TLS to Postgres failed (${code}): correct sslmode, sslrootcert or channel_binding in DATABASE_URL.`,
    );
  const unknown = refusedParameter(error);
  if (unknown)
    throw new SetupError(
      `Postgres refused the parameter ${unknown}: take it out of DATABASE_URL, or connect with no pooler.`,
    );
  if (code === "53300") throw new SetupError("Postgres has no connection free: raise its max_connections.");
  if (!isOutage(error)) throw error;
  throw new SetupError(`Postgres cannot be reached at DATABASE_URL (${code}): start it, or correct DATABASE_URL.`);
}
