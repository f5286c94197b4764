import type { InboxRow, QueueFilter } from "@switchboard/shared/contract/admin";
import type { Database, Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import { indexBy } from "@switchboard/shared/util/collections";
import { type ConversationRow, toConversation } from "../conversations/conversations.ts";
import type { MessageRow } from "../messages/messages.ts";
import { type Page, type PageRequest, unknownCursor } from "../paging/pages.ts";
import { type ContactRow, toContact } from "../people/contacts.ts";
import { searchContacts } from "../people/search.ts";
import { idsOf } from "../retention/hooks.ts";
import { withFailedTurn } from "../turns/rows.ts";
import { readLastMessages, toChatMessages } from "./chat.ts";
import { awaitingSince, readQueue } from "./queue.ts";

/** A person is found in the groups and threads of this many of their latest messages there. */
const RECENT_IN_GROUPS = 100;

interface Search extends PageRequest {
  /** A name, an address or an id. */
  q?: string;
  queue?: QueueFilter;
}

/** Whoever wrote last comes first, unless it is the queue. */
export async function findConversations(
  sql: Database,
  scope: Scope,
  search: Search,
  now: number,
): Promise<Page<ConversationRow>> {
  const { q, after, limit, queue } = search;
  const place = sql`coalesce(last_inbound_at, created_at), id`;
  const cursor = sql`select ${place} from conversations where id = ${after ?? ""} and ${inScope(sql, scope)}`;
  if (after && (await sql`${cursor}`).length === 0) throw unknownCursor("after");
  const contacts = q ? [q, ...(await searchContacts(sql, scope, q))] : [];
  // Materialized, or the plan may walk all conversations in order to find the matches.
  const matching = sql`(with matches as materialized (
    select * from conversations where contact_id = any(${contacts}::text[])
    union all select * from conversations where id = any(array(
      select ${q ?? ""}::text union select conversation_id from unnest(${contacts}::text[]) writer(id), lateral (
        select conversation_id from messages where from_id = writer.id order by id desc limit ${RECENT_IN_GROUPS}) wrote))
      and contact_id <> all(${contacts}::text[])) table matches) c`;
  const found = queue
    ? await readQueue(sql, scope, queue, search, now)
    : await sql<ConversationRow[]>`
        select * from ${q ? matching : sql`conversations`}
        where ${inScope(sql, scope)} ${after ? sql`and (${place}) < (${cursor})` : sql``}
        order by coalesce(last_inbound_at, created_at) desc, id desc limit ${limit + 1}`;
  return { data: found.slice(0, limit), has_more: found.length > limit };
}

export async function toInboxRows(sql: Queryable, conversations: ConversationRow[], now: number): Promise<InboxRow[]> {
  const [first] = conversations;
  if (!first) return [];
  const ids = idsOf(conversations);
  const [contacts, messages, failures] = await Promise.all([
    sql<ContactRow[]>`select * from contacts where id = any(${conversations.map((row) => row.contact_id)}::text[])`,
    readLastMessages(sql, ids).then((rows) => toChatMessages(sql, rows)),
    sql<{ conversation_id: string }[]>`${withFailedTurn(sql, first, now)} and conversation_id = any(${ids}::text[])`,
  ]);
  const failed = new Set(failures.map(({ conversation_id }) => conversation_id));
  const queued = conversations.filter(({ id, control }) => control === "human" || failed.has(id));
  const waits = await sql<{ id: string; since: Date | null }[]>`
    select id, ${awaitingSince(sql)} as since from unnest(${idsOf(queued)}::text[]) c(id)`;
  const contactOf = indexBy(contacts, ({ id }) => id);
  const lastOf = indexBy(messages, ({ conversation }) => conversation);
  return conversations.flatMap((row) => {
    const contact = contactOf.get(row.contact_id);
    const since = waits.find(({ id }) => id === row.id)?.since;
    // Erased since its conversation was read.
    if (!contact) return [];
    return {
      conversation: toConversation(row, now),
      contact: toContact(contact),
      message: lastOf.get(row.id),
      taken_by: row.taken_by ?? undefined,
      turn_failed: failed.has(row.id) || undefined,
      awaiting_since: since ? iso(since) : undefined,
      blocked_at: row.blocked_at ? iso(row.blocked_at) : undefined,
    };
  });
}

/** A row for each of these messages, with that message in place of its conversation's last. */
export async function toSearchRows(sql: Queryable, messages: MessageRow[], now: number): Promise<InboxRow[]> {
  const conversations = await sql<ConversationRow[]>`
    select * from conversations where id = any(${messages.map((row) => row.conversation_id)}::text[])`;
  const rowOf = indexBy(await toInboxRows(sql, conversations, now), ({ conversation }) => conversation.id);
  return (await toChatMessages(sql, messages)).flatMap((message) => {
    const row = rowOf.get(message.conversation);
    return row ? { ...row, message } : [];
  });
}
