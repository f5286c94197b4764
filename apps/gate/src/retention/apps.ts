import type { Id } from "@switchboard/shared/contract/ids";
import { DAY, HOUR } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { emptyApp } from "./empty-app.ts";
import { type Pass, walk } from "./pass.ts";

/** How long after its key expired a sandbox app is kept. Its claim token must outlast the key's 30 days of revival. */
const ABANDONED_MS = 90 * DAY;
/** Work that was in flight at the deletion still needs the app's log and senders. */
const SETTLING_MS = HOUR;

/** Deletes abandoned sandbox apps, and removes all that deleted apps own. */
export function removeApps(pass: Pass): Promise<void> {
  return walk(pass, { table: "apps", key: "id" }, async (ids) => {
    await pass.batch((tx) => deleteAbandoned(tx, ids));
    const deleted = await pass.batch(
      ({ sql, now }) => sql<{ id: Id<"app">; emptied_at: Date | null }[]>`
        select id, emptied_at from apps where id = any(${ids}::text[]) and status = 'deleted'
          and (emptied_at is null or emptied_at <= ${iso(now - SETTLING_MS)})`,
    );
    for (const { id, emptied_at } of deleted ?? []) {
      if (!(await emptyApp(pass, id))) continue;
      await pass.batch<unknown>((tx) =>
        emptied_at ? removeApp(tx, id) : tx.sql`update apps set emptied_at = ${iso(tx.now)} where id = ${id}`,
      );
    }
  });
}

async function deleteAbandoned({ sql, now, runtime }: Transaction, ids: string[]): Promise<void> {
  const lapsed = iso(now - ABANDONED_MS);
  const isAbandoned = () => sql`
    status = 'active' and claim_token_hash is not null
    and (select tier = 'anonymous' and expires_at < ${lapsed} from allowances where id = a.allowance_id)
    and (
      select true from api_keys where app_id = a.id and (revoked_at is null or revoked_at >= ${lapsed})
        and (expires_at is null or expires_at >= ${lapsed}) limit 1) is null`;
  const locked = await sql<{ id: string }[]>`
    select id from apps a where id = any(${ids}::text[]) and ${isAbandoned()} for update skip locked`;
  if (locked.length === 0) return;
  // Asked again, with a snapshot that has any key made just before the lock.
  const deleted = await sql<{ id: string }[]>`
    update apps a set status = 'deleted' where id = any(${locked.map(({ id }) => id)}::text[]) and ${isAbandoned()}
    returning id`;
  for (const { id } of deleted) runtime.log.info({ app: id }, "Removing an abandoned sandbox app");
}

/** An account or allowance stays if it is a person's, or another app's too. */
async function removeApp({ sql }: Transaction, id: Id<"app">): Promise<void> {
  await sql.batch([
    sql`delete from feeds where sender_id = any(array(select id from senders where app_id = ${id}))`,
    ...["senders", "api_keys", "log_starts", "log_heads"].map(
      (table) => sql`delete from ${sql(table)} where app_id = ${id}`,
    ),
  ]);
  const [app] = await sql<{ account_id: string; allowance_id: string | null }[]>`
    delete from apps where id = ${id} returning account_id, allowance_id`;
  if (!app) return;
  await sql.batch([
    sql`
      delete from allowances where id = ${app.allowance_id} and tier = 'anonymous'
        and not exists (select from apps where allowance_id = ${app.allowance_id})`,
    sql`
      delete from accounts where id = ${app.account_id} and owner_email is null
        and not exists (select from apps where account_id = ${app.account_id})`,
  ]);
}
