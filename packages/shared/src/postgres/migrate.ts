import { readdirSync } from "node:fs";
import { SetupError } from "../config/setup-error.ts";
import { projectPath } from "../util/project-path.ts";
import { type Database, explainUnreachable, openPostgres } from "./database.ts";
import { checkPostgresFits } from "./inspect.ts";
import { hasCurrentFunctions, installFunctions } from "./install-functions.ts";

const MIGRATION_LOCK = 7_310_001;

const migrationsFolder = () => projectPath("packages", "shared", "migrations");

/** Brings the schema up to date, all or nothing. Any number of processes may call it at once. */
export async function migrate(databaseUrl: string): Promise<{ applied: number; version: number }> {
  const { default: Postgrator } = await import("postgrator");
  const sql = openPostgres(databaseUrl, { max: 1, connect_timeout: 5, prepare: false, onnotice: () => {} });
  const folderPattern = migrationsFolder().replace(/[\\*?[\]{}()!+@]/g, "\\$&");
  try {
    await checkPostgresFits(sql as Database);
    return await sql.begin(async (tx) => {
      await tx`select pg_advisory_xact_lock(${MIGRATION_LOCK})`;
      const postgrator = new Postgrator({
        driver: "pg",
        migrationPattern: `${folderPattern}/*.sql`,
        schemaTable: "schema_version",
        newline: "LF",
        execQuery: async (query) => ({ rows: await tx.unsafe(query) }),
      });
      const before = await postgrator.getDatabaseVersion();
      // Asked for an older version, postgrator would migrate down.
      if (before > latestVersion()) return { applied: 0, version: before };
      const applied = await postgrator.migrate();
      await installFunctions(tx);
      return { applied: applied.length, version: await postgrator.getDatabaseVersion() };
    });
  } catch (error) {
    return explainUnreachable(error);
  } finally {
    await sql.end({ timeout: 1 });
  }
}

/** A newer schema passes, for rolling upgrades. One that old processes must not use refuses them in `installation` and `workers`. */
export async function checkSchema(sql: Database): Promise<void> {
  const [table] = await sql<{ found: boolean }[]>`select to_regclass('schema_version') is not null as found`;
  const [row] = table?.found
    ? await sql<{ version: number }[]>`select max(version)::int as version from schema_version`
    : [];
  const version = row?.version ?? 0;
  if (version < latestVersion() || (version === latestVersion() && !(await hasCurrentFunctions(sql)))) {
    throw new SetupError("The database's schema is older than this release: run `switchboard migrate` first.");
  }
}

export function latestVersion(): number {
  return Math.max(...readdirSync(migrationsFolder()).map((name) => Number.parseInt(name, 10) || 0));
}
