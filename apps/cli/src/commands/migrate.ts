import { required, type Settings } from "@switchboard/shared/config/config";
import { migrate } from "@switchboard/shared/postgres/migrate";
import { withPrivateServers } from "../settings/data-dir.ts";

export async function migrateSchema(settings: Settings): Promise<void> {
  const { databaseUrl } = await withPrivateServers(settings);
  const { applied, version } = await migrate(required("DATABASE_URL", databaseUrl, "the address of your Postgres"));
  console.log(
    applied === 0
      ? `The schema is up to date, at version ${version}.`
      : `Applied ${applied} ${applied === 1 ? "migration" : "migrations"}: the schema is at version ${version}.`,
  );
}
