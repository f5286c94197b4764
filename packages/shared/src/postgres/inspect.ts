import { SetupError } from "../config/setup-error.ts";
import type { Database, Queryable } from "./database.ts";

/** Refuses a server that would connect, and then refuse or miscount people's text. */
export async function checkPostgresFits(sql: Database): Promise<void> {
  const [{ version, encoding }] = await sql<[{ version: number; encoding: string }]>`
    select current_setting('server_version_num')::int as version, current_setting('server_encoding') as encoding`;
  if (version < 140_000) throw new SetupError("The Postgres at DATABASE_URL is too old: use 14 or later.");
  if (encoding !== "UTF8") {
    throw new SetupError(
      `The database's encoding is ${encoding}, which would lose text: create it with ENCODING 'UTF8'.`,
    );
  }
}

export async function pingPostgres(sql: Queryable): Promise<void> {
  await sql`select 1`;
}

export async function readPostgresTime(sql: Queryable): Promise<number> {
  const [{ now }] = await sql<[{ now: Date }]>`select now()`;
  return now.getTime();
}

/** What `doctor` judges a server by. */
export async function describePostgres(sql: Queryable) {
  const settings = await sql<{ name: string; setting: string }[]>`select name, setting from pg_settings`;
  const [{ mayEnd, used }] = await sql<[{ mayEnd: boolean; used: number }]>`
    select has_function_privilege('pg_terminate_backend(int, bigint)', 'execute')
      and pg_has_role(session_user, 'usage') as "mayEnd", (select sum(numbackends)::int from pg_stat_database) as used`;
  return { setting: Object.fromEntries(settings.map((row) => [row.name, row.setting])), mayEnd, used };
}

/** One of these application names, if any is connected to this database. */
export async function findConnected(sql: Queryable, names: string[]): Promise<string | undefined> {
  const [connected] = await sql<{ name: string }[]>`
    select application_name as name from pg_stat_activity
    where datname = current_database() and application_name = any(${names}::text[])`;
  return connected?.name;
}

/** Exact names, since an operator's own session may be called "switchboard backup". */
const OWN_SESSIONS = ["api", "gate", "dispatcher", "poller", "up", "cli"].map((name) => `switchboard ${name}`);

/**
 * Frees the locks of a process that froze within a statement: between its text and its values, or while reading its rows.
 * No timeout of Postgres before 17 ends such a session. One that is idle between statements is left to Postgres.
 */
export async function endStalledSessions(sql: Queryable, afterMs: number): Promise<void> {
  await sql`
    select pg_terminate_backend(pid) from pg_stat_get_activity(null) a
    where datid = (select oid from pg_database where datname = current_database())
      and usesysid = to_regrole(quote_ident(session_user)) and application_name = any(${OWN_SESSIONS}::text[])
      and state = 'active' and wait_event_type = 'Client' and backend_xid is not null
      and state_change < now() - ${afterMs}::int * interval '1 ms'`;
}
