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
  const [{ used }] = await sql<[{ used: number }]>`select sum(numbackends)::int as used from pg_stat_database`;
  return { setting: Object.fromEntries(settings.map((row) => [row.name, row.setting])), used };
}

/** One of these application names, if any is connected to this database. */
export async function findConnected(sql: Queryable, names: string[]): Promise<string | undefined> {
  const [connected] = await sql<{ name: string }[]>`
    select application_name as name from pg_stat_activity
    where datname = current_database() and application_name = any(${names}::text[])`;
  return connected?.name;
}
