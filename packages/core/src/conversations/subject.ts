import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { rememberRemoved } from "../paging/pages.ts";
import type { ContactRow } from "../people/contacts.ts";
import { idsOf, type Subject } from "../retention/hooks.ts";
import { deleteAll, type Pass, walk } from "../retention/pass.ts";
import type { ConversationRow } from "./conversations.ts";

export const conversations: Subject = {
  tables: ["conversations", "starts"],
  retain: removeStarts,
  // A start still counts against its budget, but no longer tells what was written.
  erase: async ({ sql }, erased) =>
    sql`update starts set content_digest = conversation_id where conversation_id = any(${idsOf(erased)}::text[])`,
  removeConversations: async (pass, removed) =>
    (await deleteAll(pass, "starts", "conversation_id", idsOf(removed))) &&
    deleteAll(pass, "conversations", "id", idsOf(removed)),
};

export async function conversationIdsOf(sql: Queryable, contact: ContactRow): Promise<Id<"conv">[]> {
  const found = await sql<{ id: Id<"conv"> }[]>`select id from conversations where contact_id = ${contact.id}`;
  return found.map(({ id }) => id);
}

function removeStarts(pass: Pass): Promise<void> {
  // A start is no older than its conversation.
  return walk(pass, { table: "starts", key: "conversation_id", below: `conv_${pass.horizon}` }, (ids) =>
    pass.batch(
      ({ sql }) => sql`
        delete from starts where conversation_id = any(array(
          select conversation_id from starts
          where conversation_id = any(${ids}::text[]) and created_at < ${iso(pass.cutoff)} for update skip locked))`,
    ),
  );
}

export async function deleteConversationsOf(sql: Queryable, contact: ContactRow): Promise<ConversationRow[]> {
  const deleted = await sql<ConversationRow[]>`delete from conversations where contact_id = ${contact.id} returning *`;
  await rememberRemoved(sql, contact, idsOf(deleted));
  return deleted;
}

export const someConversationsOf = (sql: Queryable, app: Id<"app">) =>
  sql<ConversationRow[]>`select * from conversations where app_id = ${app} order by livemode, id limit 100`;
