import type { Content } from "@switchboard/shared/contract/content";
import { newId, timePart } from "@switchboard/shared/contract/ids";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { emptyTail } from "@switchboard/shared/log/tail";
import { iso } from "@switchboard/shared/runtime/clock";
import type { ConversationIdentity } from "@switchboard/shared/store/conversations";
import { json } from "@switchboard/shared/store/database";
import { channelKey, insertMessages, type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import { inScope, scopeOf } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";

const NOTHING: Content = { type: "text", text: "" };

/** Marks a person's message as unsent, and removes what it said from its edits, its files and the log. */
export async function takeBack(tx: Transaction, conversation: ConversationIdentity, channelMessageId: string) {
  const { sql, now } = tx;
  const key = channelKey(conversation.id, channelMessageId);
  // "#" and "@" both sort before "A".
  const found = await sql<MessageRow[]>`
    select * from messages
    where conversation_id || '/' || channel_message_id between ${key} and ${`${key}A`} and channel_message_id is not null
      and substr(channel_message_id, length(${channelMessageId}) + 1, 1) in ('', '#', '@')`;
  const own = found.filter(({ status }) => status === "received");
  if (found.length === 0) await reserve(tx, conversation, channelMessageId);
  if (own.length === 0) return [];

  const ids = own.map(({ id }) => id);
  const since = timePart(Math.min(...own.map(({ created_at }) => created_at.getTime())) - MINUTE);
  const unsent = await sql<MessageRow[]>`
    update messages set status = 'unsent', content = ${json(sql, NOTHING)}, original = null, attachment_key = null,
      updated_at = ${iso(now)}
    where conversation_id = ${conversation.id} and id > ${`msg_${since}`}
      and (id = any(${ids}::text[]) or edit_of = any(${ids}::text[]))
    returning *`;
  const events = await sql<{ id: string; body: string }[]>`
    select id, body from events
    where conversation_id = ${conversation.id} and id > ${`evt_${since}`} and type || '' = 'message.received'
      and body::json #>> '{data,message,id}' = any(${unsent.map(({ id }) => id)}::text[])`;
  const contents = own.map(({ content }) => content);
  for (const { id, body } of events) {
    const event = JSON.parse(body);
    const message = unsent.find((it) => it.id === event.data.message.id) as MessageRow;
    contents.push(event.data.message.content);
    event.data.message = toMessage(message);
    await sql`update events set body = ${JSON.stringify(event)} where ${inScope(sql, conversation)} and id = ${id}`;
  }
  const files = contents.flatMap((content) => ("file_id" in content ? content.file_id : []));
  await sql`
    update files set state = 'removing', remove_at = 'epoch', filename = null
    where id = any(${files}::text[]) and state = 'kept'`;
  tx.afterCommit(() => emptyTail(tx.runtime));
  return [...unsent];
}

/** A deletion can overtake its message, which then counts as a repeat. On a shared sender it may be another app's. */
async function reserve({ sql, now }: Transaction, conversation: ConversationIdentity, channel_message_id: string) {
  if (!conversation.livemode) return;
  const times = { created_at: new Date(now), updated_at: new Date(now) };
  const place = { id: newId("msg", now), ...scopeOf(conversation), conversation_id: conversation.id };
  await insertMessages(sql, [
    { ...place, direction: "in", status: "unsent", content: NOTHING, channel_message_id, ...times },
  ]);
}
