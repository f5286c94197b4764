import { createHash } from "node:crypto";
import { SetupError } from "../config/setup-error.ts";
import type { Database, Queryable } from "../postgres/database.ts";
import { latestVersion } from "../postgres/migrate.ts";
import type { Vault } from "./secrets.ts";

/**
 * What a cluster's Redis keys and channels begin with. It follows from the database, so clusters that share a Redis and
 * a prefix stay apart, and so does a restored dump from its original. `atHome` is the one that it had before a restore.
 */
export async function readNamespace(sql: Queryable, prefix: string) {
  const [row] = await sql<{ id: string; home: string; here: string }[]>`
    select cluster_id as id, home, database_identity() as here from installation`;
  const nameFor = (database = "") =>
    `${prefix}:${createHash("sha256").update(`${row?.id}/${database}`).digest("hex").slice(0, 12)}`;
  return { current: nameFor(row?.here), atHome: nameFor(row?.home) };
}

/** A restored database holds waiting work that was done after its backup, and no role may do that again. */
export async function refuseRestored(sql: Queryable): Promise<void> {
  if (!(await isRestored(sql))) return;
  throw new SetupError(
    "This database was restored from a backup and could send old messages again: run `switchboard restored` first, with --moved if nothing ran after the backup.",
  );
}

/** Sees a dump that was restored, but not a physical copy. */
export async function isRestored(sql: Queryable): Promise<boolean> {
  return (await sql`select from installation where home <> database_identity()`).count > 0;
}

export async function markAsHome(sql: Queryable): Promise<void> {
  await sql`update installation set home = database_identity()`;
}

/** The first process seals a value, and every later one must be able to open it. */
export async function checkSecretKey(sql: Database, vault: Vault): Promise<void> {
  await sql`
    insert into installation (secret_key_check, migration) values (${vault.seal("check")}, ${latestVersion()})
    on conflict do nothing`;
  const check = await readSecretKeyCheck(sql);
  try {
    vault.open(check ?? "");
  } catch {
    throw new SetupError("SECRET_KEY is not the key that this database's secrets are encrypted with: set that one.");
  }
}

export async function readSecretKeyCheck(sql: Queryable): Promise<string | undefined> {
  return (await sql<{ sealed: string }[]>`select secret_key_check as sealed from installation`)[0]?.sealed;
}

export async function resealSecretKeyCheck(sql: Queryable, vault: Vault): Promise<void> {
  await sql`update installation set secret_key_check = ${vault.seal("check")}`;
}

/** Makes a restored database a cluster of its own, with a new Redis namespace and no workers. */
export async function becomeNewCluster(sql: Queryable): Promise<void> {
  await sql`update installation set home = database_identity(), cluster_id = default`;
  await sql`delete from workers`;
}
