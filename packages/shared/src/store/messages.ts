import type { Content, SentContent } from "../contract/content.ts";
import type { Id } from "../contract/ids.ts";
import type { Part } from "../contract/plan.ts";
import type { Author, Control, DeliveredAs, Message } from "../contract/resources.ts";
import type { ErrorObject } from "../contract/service-error.ts";
import { iso } from "../runtime/clock.ts";
import { extend } from "../util/collections.ts";
import { type Queryable, rows } from "./database.ts";
import { isBeingErased } from "./erasures.ts";
import { inScope, type Scope } from "./scope.ts";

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
  then_control, answered, turn_id, left_at, sent_instead, answers_at, fallback, due_in`;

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

export async function insertMessages(sql: Queryable, messages: MessageRow[]): Promise<void> {
  if (messages.length === 0) return;
  // JSON.stringify leaves its fast path for a Date.
  const plain = messages.map((row) =>
    extend(row, { created_at: iso(row.created_at), updated_at: iso(row.updated_at) }),
  );
  await sql`insert into messages select * from json_populate_recordset(null::messages, ${rows(sql, plain)})`;
}

export async function findMessage(sql: Queryable, scope: Scope, id: string): Promise<MessageRow | undefined> {
  const [row] = await sql<MessageRow[]>`
    select * from messages where id = ${id} and ${inScope(sql, scope)} and status <> 'abandoned'
      and not ${isBeingErased(sql)}`;
  return row;
}

/** What a message or one of its parts is found by, given the channel's id for it. */
export const channelKey = (conversation: Id<"conv">, channelMessageId: string) => `${conversation}/${channelMessageId}`;
