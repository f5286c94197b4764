import type { Id } from "@switchboard/shared/contract/ids";
import { inboundLane, sendLane } from "@switchboard/shared/lanes/names";
import { dropLanes } from "@switchboard/shared/lanes/steer";
import type { ConversationRow } from "@switchboard/shared/store/conversations";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { BATCH, drain, type Pass } from "./pass.ts";

const CONVERSATIONS_AT_ONCE = 100;

/** Removes a deleted app's data. False if some of it was locked. Whatever leads to other rows goes after them. */
export async function emptyApp(pass: Pass, app: Id<"app">): Promise<boolean> {
  if (!(await pass.batch((tx) => disconnect(tx, app)))) return false;
  for (;;) {
    const conversations = await pass.batch(
      ({ sql }) => sql<ConversationRow[]>`
        select * from conversations where app_id = ${app} order by livemode, id limit ${CONVERSATIONS_AT_ONCE}`,
    );
    if (conversations?.length === 0) break;
    if (!conversations || !(await removeConversations(pass, app, conversations))) return false;
  }
  for (const table of ["invites", "contacts", "webhook_deliveries", "events", "idempotency_records"]) {
    if (!(await removeRows(pass, table, "app_id", [app]))) return false;
  }
  return expireFiles(pass, "app_id", [app]);
}

async function disconnect(tx: Transaction, app: Id<"app">): Promise<true> {
  const { sql } = tx;
  await sql`
    update senders set status = 'banned', status_reason = 'app_deleted' where app_id = ${app} and status <> 'banned'`;
  const endpoints = await sql<{ id: Id<"we"> }[]>`delete from webhook_endpoints where app_id = ${app} returning id`;
  for (const { id } of endpoints) await dropLanes(tx, { endpoint: id });
  return true;
}

async function removeConversations(pass: Pass, app: Id<"app">, conversations: ConversationRow[]): Promise<boolean> {
  const ids = conversations.map(({ id }) => id);
  const recipients = conversations.map(({ recipient }) => recipient);
  const lanes = conversations.flatMap((row) => [sendLane, inboundLane].map((lane) => lane(app, row.sender_id, row.id)));
  const quiet = await pass.batch(async (tx) => {
    await tx.sql`delete from memberships where recipient = any(${recipients}::text[]) and app_id = ${app}`;
    return dropLanes(tx, { lanes });
  });
  return (
    quiet !== undefined &&
    (await expireFiles(pass, "conversation_id", ids)) &&
    (await removeRows(pass, "messages", "conversation_id", ids)) &&
    (await removeRows(pass, "turns", "conversation_id", ids)) &&
    (await removeRows(pass, "starts", "conversation_id", ids)) &&
    removeRows(pass, "conversations", "id", ids)
  );
}

function removeRows(pass: Pass, table: string, column: string, values: string[]): Promise<boolean> {
  return drain(pass, async ({ sql }) => {
    // Locked first, since an update would move a row away from its `ctid`.
    const removed = await sql`
      delete from ${sql(table)} where ctid = any(array(
        select ctid from ${sql(table)} where ${sql(column)} = any(${values}::text[]) limit ${BATCH} for update))`;
    return removed.count;
  });
}

/** The files' own sweep then removes the bytes, and after them the rows. */
function expireFiles(pass: Pass, by: "app_id" | "conversation_id", values: string[]): Promise<boolean> {
  return drain(pass, async ({ sql }) => {
    const expired = await sql`
      update files set state = 'removing', remove_at = 'epoch', filename = null where id = any(array(
        select id from files where ${sql(by)} = any(${values}::text[]) and state = 'kept'
          and ${by === "app_id" ? sql`uploaded` : sql`conversation_id is not null`} limit ${BATCH}))`;
    return expired.count;
  });
}
