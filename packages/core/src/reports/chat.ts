import type { ChatMessage } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, timePart } from "@switchboard/shared/contract/ids";
import { readableText } from "@switchboard/shared/contract/readable-text";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { decodeTime } from "ulid";
import type { ConversationRow } from "../conversations/conversations.ts";
import { isBeingErased } from "../erasures/erasures.ts";
import { findMessage, type MessageRow, toMessage, withoutPlan } from "../messages/messages.ts";
import type { PageRequest } from "../paging/pages.ts";
import { readWriterNames } from "../people/contacts.ts";
import { readSentTemplates } from "../senders/templates.ts";

// A conversation as its person saw it. A scheduled message has the id of the day that it was made, so it is placed by its `send_at`.

/** How many later messages come with one that is looked for. */
const CONTEXT = 10;

const timeOf = ({ id, send_at }: MessageRow) => send_at?.getTime() ?? decodeTime(id.slice("msg_".length));

/** Oldest first. Of those with one time, the scheduled ones come first. */
const inOrder = (a: MessageRow, b: MessageRow) =>
  timeOf(a) - timeOf(b) || Number(!a.send_at) - Number(!b.send_at) || (a.id < b.id ? -1 : 1);

/** The messages next to `from`, nearest first. An edit shows in the message that it changed, so its own copy is left out. */
async function readBeside(
  sql: Queryable,
  conversation: Id<"conv">,
  from: MessageRow | undefined,
  way: "older" | "newer",
  limit: number,
) {
  const [beyond, order] = way === "older" ? [sql`<`, sql`desc`] : [sql`>`, sql`asc`];
  const time = from ? timeOf(from) : undefined;
  const id = from?.send_at ? `msg_${timePart(from.send_at.getTime())}` : (from?.id ?? "~");
  const found = await sql<MessageRow[]>`
    (select ${withoutPlan(sql)} from messages
      where conversation_id = ${conversation} and send_at is null and edit_of is null and not ${isBeingErased(sql)} and id ${beyond} ${id}
      order by id ${order} limit ${limit})
    union all
    (select ${withoutPlan(sql)} from messages
      where conversation_id = ${conversation} and send_at is not null
        ${time === undefined ? sql`` : sql`and (send_at, id) ${beyond} (${iso(time)}::timestamptz, ${from?.send_at ? from.id : "~"})`}
      order by send_at ${order}, id ${order} limit ${limit})`;
  const sorted = found.toSorted(inOrder);
  return (way === "older" ? sorted.reverse() : sorted).slice(0, limit);
}

/** Newest first, from the end, from beyond the message `after`, or from a little past the message `around`. */
export async function readChat(
  sql: Queryable,
  conversation: ConversationRow,
  query: PageRequest & { around?: string },
) {
  const { id } = conversation;
  const named = query.after ?? query.around;
  const from = named ? await findMessage(sql, conversation, named) : undefined;
  if (named && from?.conversation_id !== id) throw errors.notFound("message");
  const later = from && !query.after ? [from, ...(await readBeside(sql, id, from, "newer", CONTEXT + 1))] : [];
  const earlier = await readBeside(sql, id, from, "older", query.limit + 1);
  const shown = [...later.slice(0, CONTEXT + 1).reverse(), ...earlier.slice(0, query.limit)];
  return {
    data: await toChatMessages(sql, shown),
    has_more: earlier.length > query.limit,
    has_newer: later.length > CONTEXT + 1,
  };
}

/** The last message that each conversation's person wrote, saw, or is about to see. */
export const readLastMessages = (sql: Queryable, conversations: Id<"conv">[]) => sql<MessageRow[]>`
  select m.* from unnest(${conversations}::text[]) c(id), lateral (
    select * from (
      (select ${withoutPlan(sql)} from messages where conversation_id = c.id and send_at is null and edit_of is null and not ${isBeingErased(sql)}
        order by id desc limit 1)
      union all
      (select ${withoutPlan(sql)} from messages
        where conversation_id = c.id and send_at is not null and scheduled is null and (status <> 'unsent' or left_at is not null)
        order by send_at desc limit 1)) both_kinds
    order by coalesce(left_at, send_at, created_at) desc limit 1) m`;

export async function toChatMessages(sql: Queryable, rows: MessageRow[]): Promise<ChatMessage[]> {
  const [templates, nameOf] = await Promise.all([readSentTemplates(sql, rows), readWriterNames(sql, rows)]);
  return rows.map((row) => {
    const content = row.sent_instead ?? row.content;
    return {
      ...toMessage(row),
      content,
      seen_at: iso(row.left_at ?? row.send_at ?? row.created_at),
      from_name: nameOf(row),
      in_place_of: row.sent_instead ? row.content.type : undefined,
      template_text: content.type === "template" ? readableText(content, templates.get(row.id)) : undefined,
    };
  });
}
