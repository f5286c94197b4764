import { projectPath } from "@switchboard/shared/util/project-path";
import Postgrator from "postgrator";

/** Makes, in an empty `public`, the schema as it stood after that migration. */
export function migrateTo(tx, version) {
  return new Postgrator({
    driver: "pg",
    migrationPattern: projectPath("packages", "shared", "migrations", "*.sql"),
    schemaTable: "public.schema_version",
    newline: "LF",
    execQuery: async (query) => ({ rows: await tx.unsafe(query) }),
  }).migrate(String(version));
}
