import { iso } from "@switchboard/shared/runtime/clock";
import { BATCH, drain, type Pass } from "./pass.ts";

/** The dashboard's sessions and login links, which stopped working when they expired. */
export async function removeSessions(pass: Pass): Promise<void> {
  for (const table of ["sessions", "login_links"]) {
    await drain(pass, async ({ sql, now }) => {
      const removed = await sql`
        delete from ${sql(table)} where ctid = any(array(
          select ctid from ${sql(table)} where expires_at <= ${iso(now)} limit ${BATCH} for update skip locked))`;
      return removed.count;
    });
  }
}
