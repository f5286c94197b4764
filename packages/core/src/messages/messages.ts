import type { Content, SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Part } from "@switchboard/shared/contract/plan";
import type { Author, Control, DeliveredAs, Message } from "@switchboard/shared/contract/resources";
import type { ErrorObject } from "@switchboard/shared/contract/service-error";
import { json, type Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { extend, indexBy } from "@switchboard/shared/util/collections";
import type { ConversationRow } from "../conversations/conversations.ts";
import { isBeingErased } from "../erasures/erasures.ts";
import type { Reader } from "../paging/page-room.ts";
import { type PageRequest, readPage } from "../paging/pages.ts";

export interface MessageRow extends Scope {
  id: Id<"msg">;
  conversation_id: Id<"conv">;
  direction: Message["direction"];
  status: Message["status"];
  content: Content;
  metadata?: Record<string, string> | null;
  reply_to?: Id<"msg"> | null;
  delivered_as?: DeliveredAs | null;
  error?: ErrorObject | null;
  channel_message_id?: string | null;
  request_id?: Id<"req"> | null;
  reply_key?: string | null;
  plan?: Part[] | null;
  parts?: { total: number; ids: string[] } | null;
  on_unknown?: "resend" | null;
  author?: Author | null;
  author_name?: string | null;
  broadcast_id?: Id<"bc"> | null;
  /** In a group: the writer, and whether they wrote to the bot. */
  from_id?: Id<"ct"> | null;
  addressed?: boolean | null;
  /** It is kept as context, and has made no event. */
  quiet?: boolean | null;
  then_control?: Control | null;
  turn_id?: Id<"turn"> | null;
  /** When its first part went to the channel. */
  left_at?: Date | null;
  /** The fallback, if that is what the person was shown. */
  sent_instead?: Content | null;
  /** The template to send instead, should the conversation's window close first. */
  fallback?: SentContent | null;
  /** When the person wrote what this directly answers. */
  answers_at?: Date | null;
  if_latest?: Id<"msg"> | null;
  scheduled?: boolean | null;
  send_at?: Date | null;
  expires_at?: Date | null;
  withdrawn?: boolean | null;
  /** Its `once` buttons have had their tap. */
  answered?: boolean | null;
  edited_at?: Date | null;
  edit_of?: Id<"msg"> | null;
  album?: string | null;
  original?: Message["original"] | null;
  attachment_key?: string | null;
  doubted_at?: Date | null;
  /** The contact's sole reaction, and the channel's ids of its latest changes. */
  reaction?: { emoji: string; changes: string[] } | null;
  created_at: Date;
  updated_at: Date;
}

/** Every column but `plan`, which only sending needs and which can outweigh the content. */
export const withoutPlan = (sql: Queryable) => sql`
  id, app_id, livemode, conversation_id, direction, status, content, metadata, reply_to, delivered_as, error,
  channel_message_id, request_id, reply_key, created_at, updated_at, parts, on_unknown, withdrawn, edited_at,
  edit_of, album, original, attachment_key, doubted_at, reaction, if_latest, expires_at, send_at, scheduled, author,
  then_control, answered, turn_id, left_at, sent_instead, answers_at, fallback, due_in, from_id, addressed, quiet,
  author_name, broadcast_id`;

export function toMessage(row: MessageRow): Message {
  return {
    id: row.id,
    conversation: row.conversation_id,
    direction: row.direction,
    status: row.status,
    content: row.content,
    livemode: row.livemode,
    created_at: iso(row.created_at),
    updated_at: iso(row.updated_at),
    author: row.direction === "out" ? (row.author ?? "agent") : undefined,
    author_name: row.author_name ?? undefined,
    broadcast: row.broadcast_id ?? undefined,
    from: row.from_id ?? undefined,
    addressed: row.addressed ?? undefined,
    then_control: row.then_control ?? undefined,
    channel_message_id: row.channel_message_id ?? undefined,
    reply_to: row.reply_to ?? undefined,
    metadata: row.metadata ?? undefined,
    delivered_as: row.delivered_as ?? undefined,
    error: row.error ?? undefined,
    parts: row.parts ? { total: row.parts.total, sent: row.parts.ids.length } : undefined,
    turn: row.turn_id ?? undefined,
    if_latest: row.if_latest ?? undefined,
    scheduled: row.scheduled || undefined,
    send_at: row.send_at ? iso(row.send_at) : undefined,
    expires_at: row.expires_at ? iso(row.expires_at) : undefined,
    edited_at: row.edited_at ? iso(row.edited_at) : undefined,
    edit_of: row.edit_of ?? undefined,
    album: row.album ?? undefined,
    original: row.original ?? undefined,
  };
}

/** When an outbound message began to wait for its channel. */
export const queuedSince = ({ send_at, created_at }: MessageRow) => (send_at ?? created_at).getTime();

export function insertMessages(tx: Transaction, messages: MessageRow[]): void {
  if (messages.length === 0) return;
  // JSON.stringify leaves its fast path for a Date.
  const plain = messages.map((row) =>
    extend(row, { created_at: iso(row.created_at), updated_at: iso(row.updated_at) }),
  );
  tx.write("insert_messages", plain);
}

export async function findMessage(sql: Queryable, scope: Scope, id: string): Promise<MessageRow | undefined> {
  const [row] = await sql<MessageRow[]>`
    select * from messages where id = ${id} and ${inScope(sql, scope)} and status <> 'abandoned'
      and not ${isBeingErased(sql)}`;
  return row;
}

export async function setMessageMetadata(
  sql: Queryable,
  id: Id<"msg">,
  metadata: Record<string, string>,
): Promise<void> {
  await sql`update messages set metadata = ${json(sql, metadata)} where id = ${id}`;
}

/** What a message or one of its parts is found by, given the channel's id for it. */
export const channelKey = (conversation: Id<"conv">, channelMessageId: string) => `${conversation}/${channelMessageId}`;

export async function findByChannelKey(sql: Queryable, keys: string[]): Promise<Map<string, MessageRow>> {
  const found =
    keys.length === 0
      ? []
      : await sql<(MessageRow & { key: string })[]>`
          select conversation_id || '/' || channel_message_id as key, * from messages
          where conversation_id || '/' || channel_message_id = any(${keys}::text[]) and channel_message_id is not null
          union all
          select p.key, m.* from message_parts p, lateral (select * from messages where id = p.message_id limit 1) m
          where p.key = any(${keys}::text[])`;
  return indexBy(found, ({ key }) => key);
}

/** Of any app: the caller checks whose they are. */
export async function readMessages(sql: Queryable, ids: string[]): Promise<MessageRow[]> {
  return ids.length === 0 ? [] : sql<MessageRow[]>`select * from messages where id = any(${ids}::text[])`;
}

export const bulkyMessages = (sql: Queryable, { pageRoom, signal }: Reader) => ({
  pageRoom,
  signal,
  columns: withoutPlan(sql),
  bytes: sql`octet_length(content::text) + coalesce(octet_length(original::text), 0)`,
});

export function readMessagePage(sql: Queryable, conversation: ConversationRow, query: PageRequest, reader: Reader) {
  const holds = sql`conversation_id = ${conversation.id}`;
  // A request that waits can outlast its conversation.
  const filter = sql`and not ${isBeingErased(sql)}`;
  const list = {
    table: "messages",
    prefix: "msg",
    scope: conversation,
    holds,
    filter,
    bulky: bulkyMessages(sql, reader),
  };
  return readPage<MessageRow>(sql, list, query);
}

/** The channel's id of the person's last message. */
export async function latestChannelMessageId(sql: Queryable, conversation: Id<"conv">): Promise<string | undefined> {
  const [latest] = await sql<{ channel_message_id: string }[]>`
    select channel_message_id from messages
    where conversation_id = ${conversation} and status = 'received' and edit_of is null order by id desc limit 1`;
  return latest?.channel_message_id;
}

/** Takes an id, so that no gate can accept a send under it any more. Does nothing if one has. */
export async function abandonId(sql: Queryable, scope: Scope, id: Id<"msg">, now: number): Promise<void> {
  await sql`
    insert into messages (id, app_id, livemode, conversation_id, direction, status, content, created_at, updated_at)
    values (${id}, ${scope.app_id}, ${scope.livemode}, '', 'out', 'abandoned', '{}', ${iso(now)}, ${iso(now)})
    on conflict (id) do nothing`;
}

/** Those of these reply keys and message ids that a message has already. */
export async function findTaken(tx: Transaction, replyKeys: string[], ids: string[]): Promise<Set<string>> {
  return new Set(await tx.read<string[]>("find_taken", replyKeys, ids));
}
