import { SetupError } from "@switchboard/shared/config/setup-error";
import type { Queryable } from "@switchboard/shared/store/database";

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
