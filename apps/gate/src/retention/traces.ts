import { DAY } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import { BATCH, drain, type Pass } from "./pass.ts";

const KEPT_MS = 7 * DAY;

/** What was noted for traces stays a week, or less where retention is shorter. */
export async function removeTraceNotes(pass: Pass): Promise<void> {
  for (const table of ["trace_notes", "listeners"]) {
    await drain(pass, async ({ sql, now }) => {
      const removed = await sql`
        delete from ${sql(table)} where ctid = any(array(
          select ctid from ${sql(table)} where at < ${iso(Math.max(pass.cutoff, now - KEPT_MS))}
          limit ${BATCH} for update skip locked))`;
      return removed.count;
    });
  }
}
