import type { Id } from "@switchboard/shared/contract/ids";
import { HOUR, MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";

/** Far longer than storing the bytes may take, so the sweep never overtakes a writer. */
const PROVISIONAL_MS = HOUR;
/** A removal that failed, or whose process died, is tried again after this long. */
const REMOVAL_MS = 5 * MINUTE;
/** The sweep leaves a deleted file to its request for this long, which can then answer once the bytes are gone. */
const GIVEN_UP_MS = 5 * SECOND;

export interface FileRow extends Scope {
  id: Id<"file">;
  conversation_id: Id<"conv"> | null;
  mime_type: string;
  size_bytes: number;
  filename: string | null;
  codec: string | null;
  audio_channels: number | null;
  width: number | null;
  height: number | null;
  created_at: Date;
  expires_at: Date;
}

export async function insertProvisional(sql: Queryable, file: FileRow, uploaded: boolean): Promise<void> {
  const remove_at = new Date(file.created_at.getTime() + PROVISIONAL_MS);
  await sql`insert into files ${sql({ ...file, uploaded, state: "provisional", remove_at })}`;
}

/**
 * Makes a provisional file last, in `conversation` if that was not known when it was received.
 * False if the sweep was first, which takes an hour.
 */
export async function keepFile(sql: Queryable, id: Id<"file">, conversation?: Id<"conv">): Promise<boolean> {
  const kept = await sql`
    update files set state = 'kept', remove_at = expires_at,
      conversation_id = coalesce(${conversation ?? null}, conversation_id)
    where id = ${id} and state <> 'removing'`;
  return kept.count > 0;
}

/** Those that are kept and unexpired, of any app: the caller checks the scope. */
export async function findFiles(sql: Queryable, ids: readonly string[], now: number): Promise<FileRow[]> {
  if (ids.length === 0) return [];
  return sql<FileRow[]>`
    select id, app_id, livemode, conversation_id, mime_type, size_bytes, filename, codec, audio_channels, width, height,
      created_at, expires_at
    from files where id = any(${ids}::text[]) and state = 'kept' and expires_at > ${iso(now)}`;
}

/** Makes the files of these conversations unreadable at once. The next sweep removes their bytes. */
export async function expireFilesOf(sql: Queryable, conversationIds: readonly string[]): Promise<void> {
  await sql`
    update files set state = 'removing', remove_at = 'epoch', filename = null
    where conversation_id = any(${conversationIds}::text[]) and state = 'kept'`;
}

/**
 * Makes a file unreadable and provisional again, so that `discard` removes its bytes, or else the next sweep.
 * False if the app has no such file.
 */
export async function giveUpFile(sql: Queryable, scope: Scope, id: string, now: number): Promise<boolean> {
  const given = await sql`
    update files set state = 'provisional', remove_at = ${iso(now + GIVEN_UP_MS)}, filename = null, withdrawn = uploaded
    where id = ${id} and ${inScope(sql, scope)} and state = 'kept' and expires_at > ${iso(now)}`;
  return given.count > 0;
}

/** Claims up to `limit` files that are due, which no other process then takes or keeps. */
export async function claimDue(sql: Queryable, now: number, limit: number): Promise<Id<"file">[]> {
  const claimed = await sql<{ id: Id<"file"> }[]>`
    update files set state = 'removing', remove_at = ${iso(now + REMOVAL_MS)}
    where id = any(array(
      select id from files where remove_at <= ${iso(now)} order by remove_at limit ${limit} for update skip locked))
    returning id`;
  return claimed.map(({ id }) => id);
}

/** Claims one file, unless it was kept: a commit whose answer was lost may have gone through. */
export async function claimProvisional(sql: Queryable, id: Id<"file">, now: number): Promise<boolean> {
  const claimed = await sql`
    update files set state = 'removing', remove_at = ${iso(now + REMOVAL_MS)}
    where id = ${id} and state = 'provisional'`;
  return claimed.count > 0;
}

/** A withdrawn upload's record is put off until it is a day old, or deleting would lift the limit on a day's uploads. */
export async function deleteRecord(sql: Queryable, id: Id<"file">): Promise<void> {
  await sql`
    with counted as (
      update files set remove_at = created_at + interval '24 hours'
      where id = ${id} and withdrawn and remove_at < created_at + interval '24 hours' returning id)
    delete from files where id = ${id} and not exists (select from counted)`;
}

/** Makes files unreadable at once. The next sweep removes their bytes. */
export async function expireFiles(sql: Queryable, ids: string[]): Promise<void> {
  await sql`
    update files set state = 'removing', remove_at = 'epoch', filename = null
    where id = any(${ids}::text[]) and state = 'kept'`;
}

export const moveFiles = (sql: Queryable, from: Id<"conv">, into: Id<"conv">) =>
  sql`update files set conversation_id = ${into} where conversation_id = ${from}`;
