import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Fragment } from "postgres";
import { idsOf, type Subject } from "../retention/hooks.ts";
import { BATCH, deleteAll, type Pass } from "../retention/pass.ts";

export const broadcasts: Subject = {
  tables: ["broadcasts", "broadcast_recipients"],
  retain: (pass) =>
    removeBroadcasts(pass, (sql) => sql`id < ${`bc_${pass.horizon}`} and ended_at < ${iso(pass.cutoff)}`),
  removeApp: (pass, app) => removeBroadcasts(pass, (sql) => sql`app_id = ${app}`),
};

/** The recipients go first, since a cascade would take them all in one transaction. */
async function removeBroadcasts(pass: Pass, where: (sql: Queryable) => Fragment): Promise<boolean> {
  for (;;) {
    const found = await pass.batch(
      ({ sql }) => sql<{ id: string }[]>`select id from broadcasts where ${where(sql)} limit ${BATCH}`,
    );
    if (!found?.length) return found !== undefined;
    const ids = idsOf(found);
    if (
      !(await deleteAll(pass, "broadcast_recipients", "broadcast_id", ids)) ||
      !(await deleteAll(pass, "broadcasts", "id", ids))
    )
      return false;
  }
}
