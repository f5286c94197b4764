import { SetupError } from "../config/setup-error.ts";
import type { Queryable } from "./database.ts";

/** A restored database holds waiting work that was done after its backup, and no role may do that again. */
export async function refuseRestored(sql: Queryable): Promise<void> {
  const [restored] = await sql`select from installation where home <> database_identity()`;
  if (!restored) return;
  throw new SetupError(
    "This database was restored from a backup and could send old messages again: run `switchboard restored` first, with --moved if nothing ran after the backup.",
  );
}

export async function markAsHome(sql: Queryable): Promise<void> {
  await sql`update installation set home = database_identity()`;
}
