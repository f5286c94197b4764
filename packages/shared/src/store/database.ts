import postgres, { type Options, type ReservedSql, type Sql, type TransactionSql } from "postgres";
import { SetupError } from "../config/setup-error.ts";
import { isRedisOutage } from "../runtime/redis-outage.ts";

export type Database = Sql;
/** The pool, or a transaction on it. */
export type Queryable = Sql | TransactionSql | ReservedSql;

/** The driver reads the URL's options, and the files that they name, before it connects. */
export function openPostgres(url: string, options: Options<Record<string, never>>): Database {
  try {
    return postgres(url, options);
  } catch (error) {
    throw new SetupError(`DATABASE_URL has an option that cannot be used (${(error as Error).message}): correct it.`);
  }
}

/** The URL's would win over ours, by which `restored` finds running roles and a worker finds stalled ones. */
function withoutApplicationName(url: string): string {
  return url.replace(/(?<=[?&])application_name=[^&]*&?/g, "");
}

export function createDatabase(url: string, name: string, limits = { connections: 10, querySeconds: 15 }): Database {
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
    connection: {
      application_name: `switchboard ${name}`,
      // A frozen process must not keep its locks, nor others waiting on them. A living worker ends it sooner.
      lock_timeout: 2000,
      idle_in_transaction_session_timeout: 5000,
      // Every query is a look-up by index. The lane tables swing between empty and huge within seconds,
      // and a plan made while they were empty would otherwise scan them.
      jit: "off",
      enable_seqscan: "off",
      enable_bitmapscan: "off",
      enable_hashjoin: "off",
      enable_mergejoin: "off",
      plan_cache_mode: "force_generic_plan",
    },
  });
}

/**
 * Rows as one parameter, for `json_to_recordset`: one prepared statement serves every batch size.
 *
 * Join them to a table with `t.id = any(array[r.id])` or a `lateral` look-up. With a plain `=`, a plan made
 * while the table was small walks its whole index for every batch, and stays cached while the table grows.
 */
export function rows(sql: Queryable, values: readonly object[]) {
  return sql.typed(values as never, 114);
}

/** A value for a `json` column. */
export function json(sql: Queryable, value: object | null | undefined) {
  return value ? sql.typed(value as never, 114) : null;
}

/**
 * Always true, for a look-up by id that reads only the columns of an index such as `(parent_id, id)`. Planned while
 * the table was small, it would walk all of that index to avoid reading the row. This makes it read the row anyway.
 * A `distinct` on the first column would draw it back to that index, for its order.
 */
export const byPrimaryKey = (sql: Queryable) => sql`created_at < 'infinity'`;

const codeOf = (error: unknown) => String((error as { code?: unknown } | undefined)?.code ?? "");

/** A value was refused as malformed or too large, and would be again. */
export const isDataFault = (error: unknown) => /^(22|54)...$/.test(codeOf(error));

export const isUniqueViolation = (error: unknown) => codeOf(error) === "23505";

/** A lock timeout or a deadlock. */
export const isContention = (error: unknown) => ["55P03", "40P01"].includes(codeOf(error));

/** Postgres or Redis is away or overloaded, and the same work may succeed later. */
export function isOutage(error: unknown): boolean {
  const away = /^((08|53|57)...|25P03|25006|CONNECT(ION)?_\w+|(QUEUE|QUERY)_TIMEOUT|CANCEL_UNANSWERED)$/;
  const network = /^(ECONN\w+|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$/;
  return away.test(codeOf(error)) || network.test(codeOf(error)) || isContention(error) || isRedisOutage(error);
}

/** For a process that is starting: turns a failed connection into advice. */
export function explainUnreachable(error: unknown): never {
  const code = codeOf(error);
  if (code === "3D000")
    throw new SetupError("The database in DATABASE_URL does not exist: create it, or correct the name.");
  if (code.startsWith("28"))
    throw new SetupError("Postgres refused the user or password in DATABASE_URL: correct them.");
  if (code === "42501")
    throw new SetupError("The user in DATABASE_URL lacks rights in its database: make it the owner.");
  if (/SSL|TLS|CERT|UNABLE_TO_VERIFY|CHANNEL_BINDING/.test(code))
    throw new SetupError(
      `TLS to Postgres failed (${code}): correct sslmode, sslrootcert or channel_binding in DATABASE_URL.`,
    );
  const unknown = /(?:unrecognized configuration|unsupported startup) parameter:? "?([\w.]+)/.exec(String(error))?.[1];
  if (unknown)
    throw new SetupError(
      `Postgres refused the parameter ${unknown}: take it out of DATABASE_URL, or connect with no pooler.`,
    );
  if (code === "53300") throw new SetupError("Postgres has no connection free: raise its max_connections.");
  if (!isOutage(error)) throw error;
  throw new SetupError(`Postgres cannot be reached at DATABASE_URL (${code}): start it, or correct DATABASE_URL.`);
}
