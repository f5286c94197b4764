import { turnIdsOf } from "@switchboard/core/turns/upkeep";
import { errors } from "@switchboard/shared/contract/errors";
import type { EventPayload } from "@switchboard/shared/contract/events";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { toErrorObject } from "@switchboard/shared/contract/service-error";
import { expireFilesOf } from "@switchboard/shared/files/files";
import { inboundLane, sendLane, webhookLane } from "@switchboard/shared/lanes/names";
import { dropLanes } from "@switchboard/shared/lanes/steer";
import { emptyTail } from "@switchboard/shared/log/tail";
import type { ContactRow, ConversationRow } from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { inScope } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { rememberRemoved } from "../http/paging.ts";

const SCRUB_BATCH = 500;

/** Removes a person from an app and mode, all or nothing. Events keep their places, so no reader meets a gap. */
export async function eraseContact(tx: Transaction, contact: ContactRow): Promise<void> {
  const { sql, runtime } = tx;
  const { id, app_id, recipient } = contact;
  await sql`
    delete from invites
    where contact_id = ${id} or (${inScope(sql, contact)} and external_id = ${contact.external_id ?? null} and contact_id is null)`;
  if (!contact.livemode) await sql`delete from memberships where recipient = ${recipient} and app_id = ${app_id}`;
  await sql`delete from contacts where id = ${id}`;
  const turns = await turnIdsOf(sql, id);
  const conversations = await sql<ConversationRow[]>`delete from conversations where contact_id = ${id} returning *`;
  const ids = conversations.map((conversation) => conversation.id);
  await rememberRemoved(sql, contact, [id, ...ids, ...turns]);

  await dropLanes(tx, {
    lanes: conversations.flatMap((row) => [sendLane, inboundLane].map((lane) => lane(app_id, row.sender_id, row.id))),
  });
  await sql`delete from messages where conversation_id = any(${ids}::text[])`;
  await expireFilesOf(sql, ids);
  await sql`update starts set content_digest = conversation_id where conversation_id = any(${ids}::text[])`;
  const endpoints = await sql<{ id: Id<"we"> }[]>`select id from webhook_endpoints where ${inScope(sql, contact)}`;
  await dropLanes(tx, {
    lanes: ids.flatMap((conv) => endpoints.map((endpoint) => webhookLane(app_id, endpoint.id, conv))),
  });
  for (const conversation of conversations) await scrubEvents(tx, conversation);

  // The keys stay used: a repeat must not write to the person again. A claim's answer can name several conversations.
  const gone = toErrorObject(errors.notFound("conversation").refusal, runtime.config.baseUrl, newId("req"));
  await sql`
    update idempotency_records set status = 404, body = ${JSON.stringify({ error: gone })}, conversation_id = null
    where ${inScope(sql, contact)} and (conversation_id = any(${ids}::text[])
      or conversation_id is null and body like any(${ids.map((it) => `%${it}%`)}::text[]))`;
  tx.afterCommit(() => emptyTail(runtime));
}

async function scrubEvents({ sql }: Transaction, conversation: ConversationRow): Promise<void> {
  for (let after = ""; ; ) {
    const events = await sql<{ id: string; body: string }[]>`
      select id, body from events where conversation_id = ${conversation.id} and id > ${after}
      order by id limit ${SCRUB_BATCH}`;
    const last = events.at(-1);
    if (!last) return;
    after = last.id;
    const scrubbed = events.map(({ id, body }) => ({ id, body: scrub(body) }));
    await sql.batch([
      sql`
        update webhook_deliveries set attempts = '[]', waiting_reply = null, error = null, next_attempt_at = null,
          status = case when status = 'pending' then 'failed' else status end
        where event_id = any(${events.map(({ id }) => id)}::text[])`,
      sql`
        update events e set body = s.body from json_to_recordset(${rows(sql, scrubbed)}) s(id text, body text)
        where ${inScope(sql, conversation)} and e.id = s.id`,
    ]);
  }
}

/** Keeps a fixed list of fields, so that a field added later is erased unless someone decides otherwise. */
function scrub(body: string): string {
  const event = JSON.parse(body) as EventPayload;
  const { data } = event;
  if ("contact" in data) {
    const { id, channel, livemode, created_at } = data.contact;
    data.contact = { id, channel, address: {}, livemode, created_at };
  } else if ("emoji" in data) {
    data.emoji = "";
  } else if ("message" in data) {
    const { id, conversation, direction, status, livemode, created_at, updated_at } = data.message;
    const content = { type: "text", text: "" } as const;
    data.message = { id, conversation, direction, status, content, livemode, created_at, updated_at, erased: true };
  }
  return JSON.stringify(event);
}
