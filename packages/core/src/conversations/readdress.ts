// What happens to conversations when their person's address changes, or two contacts turn out to be one.

import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Names } from "../people/contacts.ts";
import { redirectId } from "../people/merged-ids.ts";
import type { ConversationRow } from "./conversations.ts";

export async function readdressConversations(sql: Queryable, contact: Id<"ct">, names: Names): Promise<void> {
  const { recipient, alias, thread = alias ?? null } = names;
  await sql`update conversations set recipient = ${recipient}, thread = ${thread} where contact_id = ${contact}`;
}

/** What goes to whoever had this phone before must not reach its new holder, so from now on it goes by their user id. */
export async function releasePhone(sql: Queryable, sender: Id<"snd">, phone: string, formerHolders: Id<"ct">[]) {
  if (formerHolders.length === 0) return;
  await sql`
    update conversations set thread = null
    where contact_id = any(${formerHolders}::text[]) and sender_id = ${sender} and thread = ${phone}`;
}

export async function reassignConversations(sql: Queryable, from: Id<"ct">, into: Id<"ct">): Promise<void> {
  await sql`update conversations set contact_id = ${into} where contact_id = ${from}`;
}

/** Deletes `from`, whose id keeps working. Whatever either says against writing to the person holds for both. */
export async function absorbConversation(sql: Queryable, into: ConversationRow, from: ConversationRow): Promise<void> {
  await sql.batch([
    sql`
      update starts set conversation_id = ${into.id}
      where conversation_id = ${from.id} and not exists (select from starts where conversation_id = ${into.id})`,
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
    sql`update conversations set parent_id = ${into.id} where contact_id = ${from.contact_id} and parent_id = ${from.id}`,
  ]);
  await redirectId(sql, into, from.id, into.id);
}
