import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";

// Spelled as the indexes of messages with files are.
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
  // `offset 0` keeps the planner from scanning all messages in the hope of an early match.
  await sql`
    update files f set state = 'removing', remove_at = 'epoch', filename = null, withdrawn = true
    where id = any(${[...new Set(files)].filter((id) => !awaited.has(id))}::text[])
      and ${inScope(sql, scope)} and uploaded and state = 'kept' and not exists (
        select from (
          select conversation_id from messages where ${filesNamed(sql)} @> array[f.id collate "default"] and ${sendsFiles(sql)}
          offset 0) m
        where ${isAnothers()})`;
}
