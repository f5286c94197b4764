import type { KnownChat } from "@switchboard/channels/channel";
import { errors } from "@switchboard/shared/contract/errors";
import type { EventConversation } from "@switchboard/shared/contract/events";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ChannelName, Control, Conversation } from "@switchboard/shared/contract/resources";
import { json, type Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type PageRequest, readPage } from "../paging/pages.ts";
import { contactsKnownAs } from "../people/contacts.ts";
import { currentId } from "../people/merged-ids.ts";

/** Who talks with whom. */
export interface ConversationIdentity extends Scope {
  id: Id<"conv">;
  channel: ChannelName;
  sender_id: Id<"snd">;
  contact_id: Id<"ct">;
  recipient: string;
  /** Null for a direct chat. */
  kind?: "group" | null;
  title?: string | null;
  /** For a thread or a topic: the channel's id of it, and its chat's conversation. */
  topic?: string | null;
  parent_id?: Id<"conv"> | null;
}

/** Why talk in a group did not reach the agent. */
export type UnheardReason = "not_addressed" | "not_invited" | "bot" | "loop";

/** What an event says of its conversation. The time is a string once it has been through JSON. */
export interface ConversationState extends ConversationIdentity {
  window_until?: Date | string | null;
}

export interface ConversationRow extends ConversationIdentity {
  /** The reply address: where the channel wants replies sent, if not to `recipient`. It has nothing to do with threads. */
  thread?: string | null;
  window_until?: Date | null;
  window_notice_at?: Date | null;
  opted_in: boolean;
  opted_out_at?: Date | null;
  marketing_opted_out_at?: Date | null;
  /** The contact opened an invite, or the app wrote first. */
  admitted?: boolean | null;
  /** Null until it is first handed over. */
  control?: Control | null;
  /** The name of the member of staff who has it. */
  taken_by?: string | null;
  metadata?: Record<string, string> | null;
  last_inbound_at?: Date | null;
  blocked_at?: Date | null;
  /** The bot has been addressed in this thread. */
  engaged?: boolean | null;
  addressed_album?: string | null;
  unheard_at?: Date | null;
  unheard_reason?: UnheardReason | null;
  created_at: Date;
}

export function toConversation(row: ConversationRow, now: number): Conversation {
  return {
    id: row.id,
    app: row.app_id,
    channel: row.channel,
    sender: row.sender_id,
    contact: row.contact_id,
    kind: row.kind ?? "direct",
    title: row.title ?? undefined,
    parent: row.parent_id ?? undefined,
    livemode: row.livemode,
    opted_in: row.opted_in,
    opted_out_at: row.opted_out_at ? iso(row.opted_out_at) : undefined,
    marketing_opted_out_at: row.marketing_opted_out_at ? iso(row.marketing_opted_out_at) : undefined,
    control: row.control ?? "agent",
    created_at: iso(row.created_at),
    last_inbound_at: row.last_inbound_at ? iso(row.last_inbound_at) : undefined,
    window_open_until: windowOpenUntil(row, now),
    metadata: row.metadata ?? undefined,
  };
}

export function windowOpenUntil({ window_until }: ConversationState, now: number): string | undefined {
  const until = window_until && new Date(window_until).getTime();
  return until && until > now ? iso(until) : undefined;
}

/** `append` adds `control`, as it is when the event is logged. */
export function toEventConversation(row: ConversationState, now: number): EventConversation {
  const { id, channel, sender_id: sender, contact_id: contact } = row;
  return {
    id,
    channel,
    sender,
    contact,
    kind: row.kind ?? "direct",
    title: row.title ?? undefined,
    parent: row.parent_id ?? undefined,
    window_open_until: windowOpenUntil(row, now),
  };
}

export function insertConversations(tx: Transaction, conversations: ConversationRow[]): void {
  if (conversations.length > 0) tx.write("insert_conversations", conversations);
}

function controlledBy(sql: Queryable, control: Control | undefined) {
  if (!control) return sql``;
  return control === "human" ? sql`and control = 'human'` : sql`and control is distinct from 'human'`;
}

export async function getConversation(sql: Queryable, scope: Scope, id: string): Promise<ConversationRow> {
  const [row] = await sql<ConversationRow[]>`
    select * from conversations where id = ${currentId(sql, id)} and ${inScope(sql, scope)}`;
  if (!row) throw errors.notFound("conversation");
  return row;
}

export function updateConversations(tx: Transaction, conversations: ConversationRow[]): void {
  if (conversations.length === 0) return;
  const changes = conversations.map((row) => {
    const { id, opted_in, blocked_at, last_inbound_at, thread, window_until, window_notice_at } = row;
    const wrote = last_inbound_at && iso(last_inbound_at);
    const { title, engaged, addressed_album, unheard_at, unheard_reason } = row;
    return {
      id,
      opted_in,
      blocked_at,
      last_inbound_at: wrote,
      thread,
      window_until,
      window_notice_at,
      title,
      engaged,
      addressed_album,
      unheard_at,
      unheard_reason,
    };
  });
  tx.write("update_conversations", changes);
}

/** Among other things, this keeps its scheduled messages from falling due until the transaction ends. */
export async function lockConversation({ sql }: Transaction, id: Id<"conv">): Promise<ConversationRow | undefined> {
  return (await sql<ConversationRow[]>`select * from conversations where id = ${id} for no key update`)[0];
}

type ConversationFilter = PageRequest & {
  sender?: Id<"snd">;
  contact?: Id<"ct">;
  control?: Control;
  external_id?: string;
};

export function readConversationPage(sql: Queryable, scope: Scope, query: ConversationFilter) {
  const filter = sql`
    ${query.sender ? sql`and sender_id = ${query.sender}` : sql``}
    ${query.contact ? sql`and contact_id = ${currentId(sql, query.contact)}` : sql``}
    ${query.external_id ? sql`and contact_id = any(${contactsKnownAs(sql, scope, query.external_id)})` : sql``}
    ${controlledBy(sql, query.control)}`;
  return readPage<ConversationRow>(sql, { table: "conversations", prefix: "conv", scope, filter }, query);
}

/** Locks a conversation, and replaces its metadata if any is given. */
export async function replaceMetadata(sql: Queryable, scope: Scope, id: string, metadata: object | undefined) {
  const [row] = await sql<ConversationRow[]>`
    update conversations set metadata = coalesce(${json(sql, metadata)}, metadata)
    where id = ${currentId(sql, id)} and ${inScope(sql, scope)} returning *`;
  if (!row) throw errors.notFound("conversation");
  return row;
}

/** Gives whether that changed anything. Other code calls `handOver`, which also ends turns and queued sends. */
export async function setControl(sql: Queryable, id: Id<"conv">, control: Control): Promise<boolean> {
  const changed = await sql`
    update conversations set control = ${control}, taken_by = null where id = ${id} and coalesce(control, 'agent') <> ${control}`;
  return changed.count > 0;
}

/** Notes who has a conversation that is with staff. */
export async function markTaken(sql: Queryable, id: Id<"conv">, name: string): Promise<void> {
  await sql`update conversations set taken_by = ${name} where id = ${id} and control = 'human'`;
}

export async function markAdmitted(sql: Queryable, id: Id<"conv">): Promise<void> {
  await sql`update conversations set admitted = true where id = ${id}`;
}

/** A sender's most recently active conversations, for a channel that must ask each what it has missed. */
export function readKnownChats(sql: Queryable, sender: Id<"snd">): Promise<KnownChat[]> {
  return sql<KnownChat[]>`
    select recipient, thread as "replyAddress", topic, kind is not null as "isGroup",
      coalesce(last_inbound_at, created_at) as "activeAt"
    from conversations where sender_id = ${sender} order by 5 desc limit 5000`;
}

/** The chats of someone who has left the team stay with staff, and are nobody's. */
export async function releaseTaken(sql: Queryable, account: Id<"acct">, name: string): Promise<void> {
  await sql`
    update conversations set taken_by = null
    where app_id = any(array(select id from apps where account_id = ${account})) and control = 'human' and taken_by = ${name}`;
}
