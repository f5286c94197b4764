import { HOUR, MINUTE } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

/** The longest RETENTION_DAYS of any worker. A gate's counts for an hour after it, so that its restart costs nothing. */
export async function agreedRetentionDays({ sql, clock, config }: Runtime): Promise<number> {
  const now = clock.now();
  const [, [{ days }]] = await sql.batch([
    sql`
      update retention set kept_days = ${config.retentionDays}, kept_until = ${iso(now + HOUR)}
      where kept_days <= ${config.retentionDays} or kept_until < ${iso(now)}`,
    sql<[{ days: number }]>`
      select greatest(kept_days, (select max((settings ->> 'RETENTION_DAYS')::int) from workers)) as days from retention`,
  ]);
  return days;
}

/** Takes the next pass, unless another gate has been active since `quietSince`. Passes that overlap are safe. */
export async function claimPass(sql: Queryable, pass: { now: number; quietSince: number; horizon: string }) {
  // A time far in the future was written by a wrong clock.
  const claimed = await sql`
    update retention set active_at = ${iso(pass.now)}, horizon = greatest(horizon, ${pass.horizon})
    where active_at < ${iso(pass.quietSince)} or active_at > ${iso(pass.now + 10 * MINUTE)}`;
  return claimed.count > 0;
}

export async function notePassActive(sql: Queryable, now: number): Promise<void> {
  await sql`update retention set active_at = ${iso(now)}`;
}

export async function isRetentionLate(sql: Queryable): Promise<boolean> {
  return (
    (await sql`select from retention where active_at > 'epoch' and active_at < now() - interval '1 hour'`).count > 0
  );
}
