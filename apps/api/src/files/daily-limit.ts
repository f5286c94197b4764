import { errors } from "@switchboard/shared/contract/errors";
import { ANONYMOUS_UPLOADS_PER_DAY } from "@switchboard/shared/contract/files";
import { DAY } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope } from "@switchboard/shared/store/scope";
import type { Caller } from "../auth/keys.ts";
import { LEAST_UPLOAD_BYTES, UPLOAD_BYTES_PER_DAY } from "../http/limits.ts";

/** Refuses a caller who has had the uploads of the last 24 hours. */
export async function checkDailyLimit(sql: Queryable, caller: Caller, now: number): Promise<void> {
  await checkAnonymous(sql, caller, now);
  await checkAccount(sql, caller, now);
}

/** It takes no lock, so the uploads that end at the moment of reaching the limit all pass. */
async function checkAccount(sql: Queryable, { scope }: Caller, now: number): Promise<void> {
  const [full] = await sql<{ oldest: Date }[]>`
    select min(f.created_at) as oldest from apps a join files f on f.app_id = a.id
    where a.account_id = (select account_id from apps where id = ${scope.app_id})
      and f.livemode in (true, false) and f.uploaded and f.state = 'kept' and f.created_at > ${iso(now - DAY)}
    having sum(greatest(f.size_bytes, ${LEAST_UPLOAD_BYTES}::int)) >= ${UPLOAD_BYTES_PER_DAY}::bigint`;
  if (full) throw errors.tooManyUploads(UPLOAD_BYTES_PER_DAY, full.oldest.getTime() + DAY - now);
}

/** In a transaction, the count is exact. */
async function checkAnonymous(sql: Queryable, { allowance, scope }: Caller, now: number): Promise<void> {
  if (!allowance) return;
  const [anonymous] =
    await sql`select from allowances where id = ${allowance} and tier = 'anonymous' for no key update`;
  if (!anonymous) return;
  // A statement of its own, so that it sees what the lock's last holder committed.
  const [{ uploads }] = await sql<[{ uploads: number }]>`
    select count(*)::int as uploads from files
    where ${inScope(sql, scope)} and uploaded and (state = 'kept' or withdrawn) and created_at > ${iso(now - DAY)}`;
  if (uploads >= ANONYMOUS_UPLOADS_PER_DAY) {
    throw errors.signInRequired(`upload more than ${ANONYMOUS_UPLOADS_PER_DAY} files a day`);
  }
}
