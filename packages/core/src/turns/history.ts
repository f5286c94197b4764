import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { groupBy } from "@switchboard/shared/util/collections";
import { isBeingErased } from "../erasures/erasures.ts";
import { type MessageRow, withoutPlan } from "../messages/messages.ts";
import type { TurnRow } from "./rows.ts";

/**
 * For each turn, the other messages that the person had written or seen when it opened, in their order. A history
 * that weighs more than `maxBytes` loses its oldest.
 */
export async function readHistories(
  sql: Queryable,
  turns: TurnRow[],
  maxBytes: number,
): Promise<Map<Id<"turn">, MessageRow[]>> {
  const wanted = turns
    .filter(({ history }) => history > 0)
    .map(({ id, conversation_id, writer, history, history_of, messages, created_at }) => {
      return { id, conversation_id, writer, messages, history, history_of, first: messages[0], created_at };
    });
  if (wanted.length === 0) return new Map();
  const seenAt = sql`coalesce(m.left_at, m.send_at, m.created_at)`;
  // An edit is applied to the message that it changes, so its own copy is left out.
  const isShown = sql`
    m.status in ('received', 'sent', 'delivered', 'read') and m.edit_of is null and ${seenAt} <= t.created_at
    and not ${isBeingErased(sql)}`;
  const isSeen = sql`
    m.conversation_id = c.id and ${isShown}
    and (m.direction = 'out' or c.id <> t.conversation_id or m.id < coalesce(t.first, '~')
      or t.writer <> '' and (m.from_id <> t.writer or m.quiet) and m.id <> all(t.messages))`;
  // A scheduled message has the id of the day that it was made, so it is looked up by when it left.
  const found = await sql<(MessageRow & { turn: Id<"turn"> })[]>`
    select t.id as turn, h.* from json_to_recordset(${rows(sql, wanted)})
      t(id text, conversation_id text, writer text, messages text[], history int, history_of text, first text, created_at timestamptz),
    lateral (
      select ${withoutPlan(sql)}, seen_at from (
        select *, sum(octet_length(content::text)) over (order by seen_at desc, id desc) as bytes from (
          select m.* from (${conversationsOf(sql)}) c, lateral (
            (select *, ${seenAt} as seen_at from messages m where ${isSeen} and m.send_at is null
              order by m.id desc limit t.history)
            union all
            (select *, ${seenAt} from messages m where ${isSeen} and m.send_at is not null
              order by m.send_at desc limit t.history)
            union all
            (select *, ${seenAt} from messages m where id = ${threadRoot(sql)} and status <> 'unsent' and not ${isBeingErased(sql)})
            union all
            (select m.*, ${seenAt} from (${openerOf(sql)}) opener, lateral (
              select * from messages m where m.conversation_id = opener.parent_id and m.id < opener.id and ${isShown}
              order by m.id desc limit t.history) m)) m
          order by seen_at desc, id desc limit t.history) newest) weighed
      where bytes <= ${maxBytes}::int) h
    order by h.seen_at, h.id`;
  return groupBy(found, ({ turn }) => turn);
}

/** The message that thread `c` hangs from, if that is in the thread's chat. Its id is the thread's on every channel that has one. */
const threadRoot = (sql: Queryable) => sql`(
  select id from messages where channel_message_id is not null
    and conversation_id || '/' || channel_message_id = (select parent_id || '/' || topic from conversations where id = c.id))`;

/** The mention that opened thread `c`, as one does on Slack. It was written in the thread's chat, so that chat's talk leads up to it. */
const openerOf = (sql: Queryable) => sql`
  select first.id, thread.parent_id from conversations thread, lateral (
    select id from messages
    where conversation_id || '/' || channel_message_id = thread.id || '/' || thread.topic and channel_message_id is not null limit 1) first
  where thread.id = c.id and thread.parent_id is not null`;

/** The conversation of turn `t` and, if it asks for the person's history, the direct chats of contacts with their `external_id`. */
const conversationsOf = (sql: Queryable) => sql`
  select t.conversation_id as id
  union
  select other.id from conversations own,
    lateral (select * from contacts where id = own.contact_id and t.history_of = 'person' limit 1) contact,
    lateral (
      select id from contacts
      where external_id = contact.external_id and app_id = contact.app_id and livemode = contact.livemode offset 0) same,
    lateral (select id from conversations where contact_id = same.id and kind is null offset 0) other
  where own.id = t.conversation_id and own.kind is null`;
