import { type Id, timePart } from "@switchboard/shared/contract/ids";
import { DAY, DEVICE_COLLECTION_MS, HOUR } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { Subject } from "../retention/hooks.ts";
import { deleteOld } from "../retention/pass.ts";
import { AUDIT_KEPT_MS } from "./audit.ts";

export const access: Subject = {
  tables: [
    "accounts",
    "apps",
    "api_keys",
    "allowances",
    "allowance_seats",
    "users",
    "identities",
    "sessions",
    "login_links",
    "members",
    "member_invites",
    "audit_entries",
    "device_authorizations",
  ],
  async retain(pass) {
    await deleteOld(pass, "member_invites", ({ sql, now }) => sql`expires_at <= ${iso(now)}`);
    await deleteOld(pass, "audit_entries", ({ sql, now }) => sql`id < ${`aud_${timePart(now - AUDIT_KEPT_MS)}`}`);
    await deleteOld(pass, "sessions", ({ sql, now }) => sql`expires_at <= ${iso(now)}`);
    await deleteOld(pass, "login_links", ({ sql, now }) => sql`expires_at <= ${iso(now)}`);
    await deleteOld(
      pass,
      "device_authorizations",
      ({ sql, now }) => sql`expires_at <= ${iso(now - DEVICE_COLLECTION_MS)} order by expires_at`,
    );
  },
};

/** How long after its key expired a sandbox app is kept. Its claim token must outlast the key's 30 days of revival. */
const ABANDONED_MS = 90 * DAY;

/** Work that was in flight at the deletion still needs the app's log and senders. */
const SETTLING_MS = HOUR;

export async function deleteAbandoned({ sql, now, runtime }: Transaction, ids: string[]): Promise<void> {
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

/** Those of these apps that are deleted and due to be emptied: for the first time, or for the last. */
export function findDeletedApps({ sql, now }: Transaction, ids: string[]) {
  return sql<{ id: Id<"app">; emptied_at: Date | null }[]>`
    select id, emptied_at from apps where id = any(${ids}::text[]) and status = 'deleted'
      and (emptied_at is null or emptied_at <= ${iso(now - SETTLING_MS)})`;
}

export async function markEmptied({ sql, now }: Transaction, app: Id<"app">): Promise<void> {
  await sql`update apps set emptied_at = ${iso(now)} where id = ${app}`;
}

/** Its account or allowance stays if it is a person's, or another app's too. */
export async function deleteAppRow(sql: Queryable, id: Id<"app">): Promise<void> {
  await sql`delete from api_keys where app_id = ${id}`;
  const [app] = await sql<{ account_id: string; allowance_id: string | null }[]>`
    delete from apps where id = ${id} returning account_id, allowance_id`;
  if (!app) return;
  await sql.batch([
    sql`
      delete from allowances where id = ${app.allowance_id} and tier = 'anonymous'
        and not exists (select from apps where allowance_id = ${app.allowance_id})`,
    sql`
      delete from accounts where id = ${app.account_id} and owner_email is null
        and not exists (select from apps where account_id = ${app.account_id})
        and not exists (select from members where account_id = ${app.account_id})`,
  ]);
}
