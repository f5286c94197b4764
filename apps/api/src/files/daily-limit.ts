import { errors } from "@switchboard/shared/contract/errors";
import { ANONYMOUS_UPLOADS_PER_DAY } from "@switchboard/shared/contract/files";
import { DAY } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope } from "@switchboard/shared/store/scope";
import type { Caller } from "../auth/keys.ts";

/** Refuses an anonymous app that has had its uploads of the last 24 hours. In a transaction, the count is exact. */
export async function checkDailyLimit(sql: Queryable, { allowance, scope }: Caller, now: number): Promise<void> {
  if (!allowance) return;
  const [anonymous] =
    await sql`select from allowances where id = ${allowance} and tier = 'anonymous' for no key update`;
  if (!anonymous) return;
  // A statement of its own, so that it sees what the lock's last holder committed.
  const [{ uploads }] = await sql<[{ uploads: number }]>`
    select count(*)::int as uploads from files
    where ${inScope(sql, scope)} and uploaded and state = 'kept' and created_at > ${iso(now - DAY)}`;
  if (uploads >= ANONYMOUS_UPLOADS_PER_DAY) {
    throw errors.signInRequired(`upload more than ${ANONYMOUS_UPLOADS_PER_DAY} files a day`);
  }
}
