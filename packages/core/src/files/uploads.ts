import { errors } from "@switchboard/shared/contract/errors";
import { ANONYMOUS_UPLOADS_PER_DAY } from "@switchboard/shared/contract/files";
import type { Id } from "@switchboard/shared/contract/ids";
import { DAY, LEAST_UPLOAD_BYTES, UPLOAD_BYTES_PER_DAY } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";

// These must match the expressions in the indexes of messages with files.
export const filesNamed = (sql: Queryable) => sql`files_named(content, sent_instead, fallback, plan)`;
export const sendsFiles = (sql: Queryable) =>
  sql`direction = 'out' and may_name_files(content, sent_instead, fallback, plan)`;

/** The files that some JSON refers to. */
export const filesIn = (json: string) => json.match(/(?<="file_id":")file_\w{26}/g) ?? [];

export async function filesSentTo(sql: Queryable, conversations: Id<"conv">[]): Promise<string[]> {
  const found = await sql<{ id: string }[]>`
    select distinct unnest(${filesNamed(sql)}) as id from messages
    where conversation_id = any(${conversations}::text[]) and ${sendsFiles(sql)}`;
  return found.map(({ id }) => id);
}

/** Ends those of these uploads that only erased conversations use. The files' sweep then removes the bytes. */
export async function expireUploads(sql: Queryable, scope: Scope, files: string[], erased: Id<"conv">[]) {
  if (files.length === 0) return;
  const isAnothers = () => sql`
    conversation_id <> all(${erased}::text[]) and (select true from conversations where id = conversation_id)`;
  // A webhook's reply that waits for the gate is not a message yet.
  const replies = await sql<{ reply: string }[]>`
    select d.waiting_reply::text as reply from webhook_deliveries d
    where nullif(status, 'delivered') = 'pending' and ${inScope(sql, scope)} and waiting_reply is not null and (
      select ${isAnothers()} from events where ${inScope(sql, scope)} and id = d.event_id)`;
  const awaited = new Set(replies.flatMap(({ reply }) => filesIn(reply)));
  await sql`
    update files f set state = 'removing', remove_at = 'epoch', filename = null, withdrawn = true
    where id = any(${[...new Set(files)].filter((id) => !awaited.has(id))}::text[])
      and ${inScope(sql, scope)} and uploaded and state = 'kept' and not exists (
        with naming as materialized (
          select conversation_id from messages where ${filesNamed(sql)} @> array[f.id collate "default"] and ${sendsFiles(sql)})
        select from naming where ${isAnothers()})`;
}

interface Uploader {
  scope: Scope;
  allowance: Id<"alw"> | null;
}

/** Refuses a caller who has had the uploads of the last 24 hours. */
export async function checkDailyLimit(sql: Queryable, caller: Uploader, now: number): Promise<void> {
  await checkAnonymous(sql, caller, now);
  await checkAccount(sql, caller, now);
}

/** It takes no lock, so the uploads that end at the moment of reaching the limit all pass. */
async function checkAccount(sql: Queryable, { scope }: Uploader, now: number): Promise<void> {
  const [full] = await sql<{ oldest: Date }[]>`
    select min(f.created_at) as oldest from apps a join files f on f.app_id = a.id
    where a.account_id = (select account_id from apps where id = ${scope.app_id})
      and f.livemode in (true, false) and f.uploaded and f.state = 'kept' and f.created_at > ${iso(now - DAY)}
    having sum(greatest(f.size_bytes, ${LEAST_UPLOAD_BYTES}::int)) >= ${UPLOAD_BYTES_PER_DAY}::bigint`;
  if (full) throw errors.tooManyUploads(UPLOAD_BYTES_PER_DAY, full.oldest.getTime() + DAY - now);
}

/** In a transaction, the count is exact. */
async function checkAnonymous(sql: Queryable, { allowance, scope }: Uploader, now: number): Promise<void> {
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
