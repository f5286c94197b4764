import type { SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Plan } from "@switchboard/shared/contract/plan";
import { json, type Queryable, rows } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ConversationIdentity } from "../conversations/conversations.ts";
import { channelKey, type MessageRow } from "./messages.ts";
import { markUnsent, PARTIAL_CHANGE_REASON } from "./status.ts";

export interface Rewrite {
  content: SentContent;
  plan: Plan;
  fallback?: MessageRow["fallback"];
}

/** The channel's ids of what the contact has of a message. A reaction has none, and counts as "". */
export function shownIds({ parts, status, channel_message_id }: MessageRow): string[] {
  return parts?.ids ?? (["sent", "delivered", "read"].includes(status) ? [channel_message_id ?? ""] : []);
}

/** Notes that the contact sees neither the message as stored nor as it was to become. */
export async function storeHalfway(
  { sql }: Transaction,
  { id, content, parts }: MessageRow,
  left: string[],
): Promise<void> {
  await sql`
    update messages set parts = ${json(sql, parts && { total: parts.total, ids: left })},
      delivered_as = ${json(sql, { type: content.type, reason: PARTIAL_CHANGE_REASON })}
    where id = ${id}`;
}

/** Stores a change that has taken effect. Gives nothing if the message has been erased. */
export async function storeChange(tx: Transaction, message: MessageRow, edit: Rewrite | undefined) {
  if (!edit) return markUnsent(tx, message.id);
  const { sql, now } = tx;
  const total = edit.plan.parts.length;
  const { plan, delivered_as } = planColumns(edit.content, edit.plan);
  const parts = total > 1 ? { total, ids: shownIds(message).slice(0, total) } : undefined;
  const [edited] = await sql<MessageRow[]>`
    update messages set content = ${json(sql, edit.content)}, plan = ${json(sql, plan)}, parts = ${json(sql, parts)},
      delivered_as = ${json(sql, delivered_as)}, sent_instead = ${json(sql, edit.plan.instead)},
      fallback = ${json(sql, edit.fallback)}, edited_at = ${iso(now)}
    where id = ${message.id} returning *`;
  return edited;
}

/** A message bears one reaction of ours, so removing an earlier one would remove the one that replaced it. */
export async function isReplacedReaction(
  sql: Queryable,
  { id, conversation_id, content }: MessageRow,
): Promise<boolean> {
  if (content.type !== "reaction") return false;
  const later = await sql`
    select from messages where conversation_id = ${conversation_id} and id > ${id} and status in ('sent', 'delivered', 'read')
      and content ->> 'type' = 'reaction' and content ->> 'message' = ${content.message} and delivered_as is null
    limit 1`;
  return later.count > 0;
}

/** The columns that keep a plan. Plain text in one piece, the usual send, is planned again rather than stored twice. */
export function planColumns(content: SentContent, { parts, deliveredAs }: Plan) {
  const isPlain = content.type === "text" && content.format !== "markdown" && !deliveredAs;
  return { plan: isPlain ? undefined : parts, delivered_as: deliveredAs };
}

export async function storePlan({ sql }: Transaction, { id }: MessageRow, { parts, deliveredAs, instead }: Plan) {
  await sql`
    update messages set plan = ${json(sql, parts)}, delivered_as = ${json(sql, deliveredAs)}, fallback = null,
      parts = ${json(sql, parts.length > 1 ? { total: parts.length, ids: [] } : null)}, sent_instead = ${json(sql, instead)}
    where id = ${id} and status = 'queued'`;
}

/** Stops a queued message from sending any further part. */
export async function withdraw(sql: Queryable, id: Id<"msg">): Promise<void> {
  await sql`update messages set withdrawn = true where id = ${id}`;
}

/**
 * Notes more keys that find these messages by the channel's id of their newest part. A reply or a reaction may name a
 * later part, and in a thread it may name only the thread's chat.
 */
export function storePartKeys(
  { sql, send }: Transaction,
  stored: { conversation: ConversationIdentity; message: MessageRow }[],
): void {
  const keys = stored.flatMap(({ conversation: { id, parent_id }, message }) => {
    const newest = message.parts?.ids.at(-1) ?? message.channel_message_id;
    const chats = [(message.parts?.ids.length ?? 0) > 1 ? id : [], parent_id ?? []].flat();
    return newest ? chats.map((chat) => ({ key: channelKey(chat, newest), message_id: message.id })) : [];
  });
  if (keys.length === 0) return;
  send(sql`
    insert into message_parts select * from json_populate_recordset(null::message_parts, ${rows(sql, keys)})
    on conflict do nothing`);
}

export function storePersonsEdit({ sql, send, now }: Transaction, message: MessageRow): void {
  const { id, content, original, attachment_key = null, edited_at, addressed = null, quiet = null } = message;
  send(sql`
    update messages set content = ${json(sql, content)}, original = ${json(sql, original)},
      attachment_key = ${attachment_key}, edited_at = ${iso(edited_at ?? now)}, addressed = ${addressed}, quiet = ${quiet}
    where id = ${id}`);
}

export function storeReaction({ sql, send }: Transaction, { id, reaction }: Pick<MessageRow, "id" | "reaction">): void {
  send(sql`update messages set reaction = ${json(sql, reaction)} where id = ${id}`);
}

/** Their `once` buttons have had their tap. */
export async function markAnswered(sql: Queryable, ids: Id<"msg">[]): Promise<void> {
  await sql`update messages set answered = true where id = any(${ids}::text[])`;
}

export function moveMessages(sql: Queryable, from: Id<"conv">, into: Id<"conv">) {
  return sql.batch([
    sql`
      update message_parts set key = ${into} || substr(key, ${from.length + 1}::int)
      where key > ${`${from}/`} and key < ${`${from}0`}`,
    // A message that the channel delivered to both keeps the channel's id once.
    sql`
      update messages m set conversation_id = ${into}, channel_message_id = case when not exists (
        select from messages where conversation_id || '/' || channel_message_id = ${into} || '/' || m.channel_message_id
          and channel_message_id is not null) then channel_message_id end
      where conversation_id = ${from}`,
  ]);
}
