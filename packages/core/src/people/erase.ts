import type { Id } from "@switchboard/shared/contract/ids";
import { expireFilesOf } from "@switchboard/shared/files/files";
import { inboundLane, sendLane, webhookLane } from "@switchboard/shared/lanes/names";
import { dropLanes } from "@switchboard/shared/lanes/steer";
import { emptyTail } from "@switchboard/shared/log/tail";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { ContactRow, ConversationRow } from "@switchboard/shared/store/conversations";
import { type Queryable, rows } from "@switchboard/shared/store/database";
import { inScope } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { expireUploads, filesSentTo } from "./sent-files.ts";
import { type ForgetPerson, forgetUnread } from "./unread.ts";

// An erasure has two parts. This one removes the person and all that could still act for them. It is short, because
// a message of theirs waits for its locks, and other people's wait with that. `erased-history.ts` removes the rest.

const TURNS_AT_ONCE = 1000;

/** Comes before `eraseContact`, since turns go with their conversation and a long history has too many for that. */
export async function removeEarlyTurns({ sql }: Runtime, contact: ContactRow): Promise<void> {
  for (const conversation of await conversationIdsOf(sql, contact)) {
    for (let removed = TURNS_AT_ONCE; removed === TURNS_AT_ONCE; ) {
      const remembered = await sql`
        with removed as (
          delete from turns where id = any(array(
            select id from turns where conversation_id = ${conversation}
            order by id desc offset ${TURNS_AT_ONCE} limit ${TURNS_AT_ONCE}))
          returning id, app_id, livemode)
        insert into removed_ids select * from removed on conflict do nothing`;
      removed = remembered.count;
    }
  }
}

/** Removes a person from an app and mode, and gives the conversations whose history is now hidden and due to go. */
export async function eraseContact(tx: Transaction, contact: ContactRow, forget: ForgetPerson): Promise<Id<"conv">[]> {
  const { sql, runtime } = tx;
  const { id, app_id, livemode } = contact;
  // Files can be many, so they go before any lock is taken. Those that come meanwhile go with the history.
  const known = await conversationIdsOf(sql, contact);
  await expireUploads(sql, contact, await filesSentTo(sql, known), known);
  await expireFilesOf(sql, known);

  const addresses = await addressesOf(sql, contact);
  const senders = await sendersOf(sql, contact);
  await forgetUnread(sql, { app_id, senders, addresses }, forget);
  await sql`
    delete from invites
    where contact_id = ${id} or (${inScope(sql, contact)} and external_id = ${contact.external_id ?? null} and contact_id is null)`;
  if (!livemode) await sql`delete from memberships where recipient = ${contact.recipient} and app_id = ${app_id}`;
  const strangers = senders.flatMap((sender) => addresses.map((address) => digest(`${sender}/${address}`)));
  await sql`delete from turned_away where sender_id = any(${senders}::text[]) and person = any(${strangers}::text[])`;
  await sql`delete from contacts where id = ${id}`;
  // The ids of what is removed stay valid as cursors.
  await sql`
    with theirs as (select id from conversations where contact_id = ${id})
    insert into removed_ids select id, ${app_id}, ${livemode}::boolean from (
      select ${id}::text as id union all select id from theirs
      union all select id from turns where conversation_id = any(array(select id from theirs))) it
    on conflict do nothing`;
  const conversations = await sql<ConversationRow[]>`delete from conversations where contact_id = ${id} returning *`;
  const ids = conversations.map((conversation) => conversation.id);

  const lanes = conversations.flatMap((row) => [sendLane, inboundLane].map((of) => of(app_id, row.sender_id, row.id)));
  const notices = senders.flatMap((sender) => addresses.map((address) => sendLane("", sender, address)));
  await dropLanes(tx, { lanes: [...lanes, ...notices] });
  await sql`delete from messages where conversation_id = any(${ids}::text[]) and send_at is not null and scheduled`;
  await sql`update starts set content_digest = conversation_id where conversation_id = any(${ids}::text[])`;
  const endpoints = await sql<{ id: Id<"we"> }[]>`select id from webhook_endpoints where ${inScope(sql, contact)}`;
  await dropLanes(tx, {
    lanes: ids.flatMap((conv) => endpoints.map((endpoint) => webhookLane(app_id, endpoint.id, conv))),
  });
  await sql`
    insert into erasures (conversation_id, app_id, livemode, sender_id)
    select id, ${app_id}, ${livemode}::boolean, sender_id
    from json_to_recordset(${rows(
      sql,
      conversations.map(({ id, sender_id }) => ({ id, sender_id })),
    )}) c(id text, sender_id text)`;
  // Stored answers to requests still name a conversation that was joined into one of these.
  const merged = await sql<{ conversation_id: Id<"conv"> }[]>`
    with gone as (delete from merged_ids where into_id = any(${[id, ...ids]}::text[]) returning id, into_id)
    insert into erasures (conversation_id, app_id, livemode, sender_id)
    select gone.id, app_id, livemode, sender_id from gone join erasures on conversation_id = into_id
    returning conversation_id`;
  tx.afterCommit(() => emptyTail(runtime));
  return [...ids, ...merged.map(({ conversation_id }) => conversation_id)];
}

async function conversationIdsOf(sql: Queryable, contact: ContactRow): Promise<Id<"conv">[]> {
  const found = await sql<{ id: Id<"conv"> }[]>`select id from conversations where contact_id = ${contact.id}`;
  return found.map(({ id }) => id);
}

async function addressesOf(sql: Queryable, { id, recipient, alias }: ContactRow): Promise<string[]> {
  const others = await sql<{ address: string }[]>`select address from contact_addresses where contact_id = ${id}`;
  return [...new Set([recipient, alias ?? recipient, ...others.map(({ address }) => address)])];
}

/** The senders on which what this person writes goes to this app: its own, or the shared ones where they joined it. */
async function sendersOf(sql: Queryable, { app_id, livemode, channel, recipient }: ContactRow): Promise<Id<"snd">[]> {
  const theirs = livemode
    ? sql`app_id = ${app_id}`
    : sql`id in (select sender_id from memberships where recipient = ${recipient} and app_id = ${app_id})`;
  const found = await sql<{ id: Id<"snd"> }[]>`select id from senders where channel = ${channel} and ${theirs}`;
  return found.map(({ id }) => id);
}
