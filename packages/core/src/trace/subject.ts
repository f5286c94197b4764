import { DAY } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { Subject } from "../retention/hooks.ts";
import { deleteOld, type Pass } from "../retention/pass.ts";

/** What was noted stays a week, or less where retention is shorter. */
const isOld =
  (pass: Pass) =>
  ({ sql, now }: Transaction) =>
    sql`at < ${iso(Math.max(pass.cutoff, now - 7 * DAY))}`;

export const trace: Subject = {
  tables: ["trace_notes", "listeners"],
  async retain(pass) {
    await deleteOld(pass, "trace_notes", isOld(pass));
    await deleteOld(pass, "listeners", isOld(pass));
  },
};
