import type { InboxRow, QueueSize } from "@switchboard/shared/contract/admin";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { indexBy } from "@switchboard/shared/util/collections";
import { type ConversationRow, toConversation } from "../conversations/conversations.ts";
import { type MessageRow, toMessage } from "../messages/messages.ts";
import { type Page, unknownCursor } from "../paging/pages.ts";
import { type ContactRow, toContact } from "../people/contacts.ts";
import { withFailedTurn } from "../turns/rows.ts";
import { anyCase } from "./any-case.ts";

/** Every open page asks every few seconds, so the count stops here. */
const MAX_COUNTED = 1000;

interface Search {
  q?: string;
  queue?: "true";
  after?: string;
  limit: number;
}

/** Sorts the app's conversations each time: an index on `last_inbound_at` would be rewritten by every message. */
export async function findConversations(
  sql: Queryable,
  scope: Scope,
  search: Search,
  now: number,
): Promise<Page<ConversationRow>> {
  const { q, after, limit } = search;
  const place = sql`coalesce(last_inbound_at, created_at), id`;
  const cursor = sql`select ${place} from conversations where id = ${after ?? ""} and ${inScope(sql, scope)}`;
  if (after && (await sql`${cursor}`).length === 0) throw unknownCursor("after");
  const found = await sql<ConversationRow[]>`
    select * from ${q ? matching(sql, scope, q) : sql`conversations`}
    where ${inScope(sql, scope)} ${search.queue ? sql`and id = any(array(${queued(sql, scope, now)}))` : sql``}
      ${after ? sql`and (${place}) < (${cursor})` : sql``}
    order by coalesce(last_inbound_at, created_at) desc, id desc limit ${limit + 1}`;
  return { data: found.slice(0, limit), has_more: found.length > limit };
}

/** By name, address or id. An address may be typed as `@name` or `+1 (555) 010-0000`. */
function matching(sql: Queryable, scope: Scope, q: string) {
  if (/^conv_\w{26}$/.test(q)) return sql`(select * from conversations where id = ${q}) c`;
  const address = /^\+?[\d ().-]*\d[\d ().-]*$/.test(q) ? q.replace(/\D/g, "") : q.replace(/^@(?=.)/, "");
  // `offset 0` keeps the look-up inside the loop, whatever the tables' sizes were when it was planned.
  return sql`(
    select c.* from (
      select id from contacts where ${inScope(sql, scope)} and (id = ${q} or display_name ~ ${anyCase(q)}
        or concat_ws(' ', address ->> 'username', address ->> 'phone', address ->> 'handle', address ->> 'user_id',
          external_id) ~ ${anyCase(address)})) person,
      lateral (select * from conversations where contact_id = person.id offset 0) c) c`;
}

export async function toInboxRows(sql: Queryable, conversations: ConversationRow[], now: number): Promise<InboxRow[]> {
  const withHumans = conversations.flatMap(({ id, control }) => (control === "human" ? id : []));
  const [first] = conversations;
  if (!first) return [];
  const [contacts, messages, awaiting, failed] = await Promise.all([
    sql<ContactRow[]>`select * from contacts where id = any(${conversations.map((row) => row.contact_id)}::text[])`,
    sql<MessageRow[]>`
      select m.* from unnest(${conversations.map(({ id }) => id)}::text[]) c(id), lateral (
        select * from messages where conversation_id = c.id and status <> 'abandoned' and scheduled is null
        order by id desc limit 1) m`,
    sql<{ id: string }[]>`select id from unnest(${withHumans}::text[]) c(id) where ${awaitsAnswer(sql)}`,
    sql<{ conversation_id: string }[]>`
      ${withFailedTurn(sql, first, now)} and conversation_id = any(${conversations.map(({ id }) => id)}::text[])`,
  ]);
  const contactOf = indexBy(contacts, ({ id }) => id);
  const lastOf = indexBy(messages, (row) => row.conversation_id);
  return conversations.flatMap((row) => {
    const contact = contactOf.get(row.contact_id);
    const last = lastOf.get(row.id);
    // Erased since its conversation was read.
    if (!contact) return [];
    return {
      conversation: toConversation(row, now),
      contact: toContact(contact),
      last_message: last && toMessage(last),
      turn_failed: failed.some(({ conversation_id }) => conversation_id === row.id) || undefined,
      awaits_answer: row.control === "human" ? awaiting.some(({ id }) => id === row.id) : undefined,
    };
  });
}

/** Whether no person has answered the contact's last message in conversation `c`. The agent's "one moment" is no answer. */
const awaitsAnswer = (sql: Queryable) => sql`coalesce((
  select direction = 'in' from messages
  where conversation_id = c.id and (direction = 'in' or author = 'human' and status not in ('failed', 'unsent'))
  order by id desc limit 1), false)`;

/** The conversations that need a person: those under staff's control, and those whose turn has failed. */
const queued = (sql: Queryable, scope: Scope, now: number) => sql`
  select id from conversations where ${inScope(sql, scope)} and control = 'human'
  union ${withFailedTurn(sql, scope, now)}`;

export async function readQueueSize(sql: Queryable, scope: Scope, now: number): Promise<QueueSize> {
  const [size] = await sql<[QueueSize]>`
    select count(*)::int as total, count(*) filter (where ${awaitsAnswer(sql)})::int as awaiting
    from (${queued(sql, scope, now)} order by id desc limit ${MAX_COUNTED}) c`;
  return size;
}
