// Joins two contacts that turn out to be one person. The ids of the one that goes keep working.
import type { Id } from "@switchboard/shared/contract/ids";
import { inboundLaneName } from "@switchboard/shared/lanes/names";
import type { ContactRow, ConversationRow } from "@switchboard/shared/store/conversations";
import type { Queryable } from "@switchboard/shared/store/database";
import type { Scope } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { canMergeTurns, mergeTurns } from "../turns/merge.ts";
import { lockStates } from "../turns/store.ts";

/** As SQL: the id that a contact's or a conversation's id stands for now. */
export const currentId = (sql: Queryable, id: string) =>
  sql`coalesce((select into_id from merged_ids where id = ${id}), ${id})`;

/** For those of these ids that were joined into another, that one. */
export async function findMerged(sql: Queryable, ids: string[]): Promise<Map<string, string>> {
  const found = await sql<{ id: string; into_id: string }[]>`select * from merged_ids where id = any(${ids}::text[])`;
  return new Map(found.map(({ id, into_id }) => [id, into_id]));
}

/** Moves all of `other` to `kept`. Gives false, having changed nothing, while work is under way that names `other`. */
export async function mergeContacts(tx: Transaction, kept: ContactRow, other: ContactRow): Promise<boolean> {
  const { sql } = tx;
  const both = [kept.id, other.id];
  const [contacts, conversations] = await sql.batch([
    sql`select from contacts where id = any(${both}::text[]) order by id for update`,
    sql<ConversationRow[]>`select * from conversations where contact_id = any(${both}::text[]) order by id for update`,
  ]);
  if (contacts.count < 2) return false;
  const pairs = conversations.flatMap((from) => {
    const into = conversations.find((it) => it.contact_id === kept.id && it.sender_id === from.sender_id);
    return from.contact_id === other.id && into ? { from, into } : [];
  });
  const states = await lockStates(tx, conversations);
  const lanes = pairs.flatMap(({ from }) => [from.id, inboundLaneName(from.id)]);
  if ((await sql`select from lanes where name = any(${lanes}::text[])`).count > 0) return false;
  for (const { from, into } of pairs) {
    if (!(await canMergeTurns(sql, states.get(into.id), states.get(from.id)))) return false;
  }

  for (const { from, into } of pairs) {
    await mergeTurns(tx, states.get(into.id), states.get(from.id));
    await mergeConversations(sql, into, from);
  }
  await sql.batch([
    sql`update conversations set contact_id = ${kept.id} where contact_id = ${other.id}`,
    sql`update invites set contact_id = ${kept.id} where contact_id = ${other.id}`,
    sql`
      insert into contact_addresses select address, ${kept.id}, former from contact_addresses where contact_id = ${other.id}
      on conflict do nothing`,
    sql`
      update contacts set external_id = coalesce(external_id, ${other.external_id ?? null}),
        display_name = coalesce(${other.display_name ?? null}, display_name)
      where id = ${kept.id}`,
    sql`delete from contacts where id = ${other.id}`,
  ]);
  await redirect(sql, kept, other.id, kept.id);
  return true;
}

async function mergeConversations(sql: Queryable, into: ConversationRow, from: ConversationRow): Promise<void> {
  const moves = ["events", "files", "set_aside"].map(
    (table) => sql`update ${sql(table)} set conversation_id = ${into.id} where conversation_id = ${from.id}`,
  );
  await sql.batch([
    ...moves,
    sql`
      update message_parts set key = ${into.id} || substr(key, ${from.id.length + 1}::int)
      where key > ${`${from.id}/`} and key < ${`${from.id}0`}`,
    // A message that the channel delivered to both keeps the channel's id once.
    sql`
      update messages m set conversation_id = ${into.id}, channel_message_id = case when not exists (
        select from messages where conversation_id || '/' || channel_message_id = ${into.id} || '/' || m.channel_message_id
          and channel_message_id is not null) then channel_message_id end
      where conversation_id = ${from.id}`,
    sql`
      update starts set conversation_id = ${into.id}
      where conversation_id = ${from.id} and not exists (select from starts where conversation_id = ${into.id})`,
    // Whatever either of them says against writing to the person holds for both.
    sql`
      update conversations c set opted_in = (c.opted_in or o.opted_in) and coalesce(c.opted_out_at, o.opted_out_at) is null,
        opted_out_at = least(c.opted_out_at, o.opted_out_at),
        marketing_opted_out_at = least(c.marketing_opted_out_at, o.marketing_opted_out_at),
        marketing_chosen_at = greatest(c.marketing_chosen_at, o.marketing_chosen_at),
        control = greatest(c.control, o.control), admitted = c.admitted or o.admitted,
        metadata = coalesce(c.metadata, o.metadata), last_inbound_at = greatest(c.last_inbound_at, o.last_inbound_at),
        window_until = greatest(c.window_until, o.window_until),
        window_notice_at = greatest(c.window_notice_at, o.window_notice_at)
      from conversations o where c.id = ${into.id} and o.id = ${from.id}`,
    sql`delete from conversations where id = ${from.id}`,
  ]);
  await redirect(sql, into, from.id, into.id);
}

async function redirect(sql: Queryable, { app_id, livemode }: Scope, from: Id<"ct" | "conv">, into: string) {
  await sql.batch([
    sql`update merged_ids set into_id = ${into} where into_id = ${from}`,
    sql`insert into merged_ids values (${from}, ${into}, ${app_id})`,
    sql`insert into removed_ids values (${from}, ${app_id}, ${livemode}) on conflict do nothing`,
  ]);
}
