import { newId, timePart } from "@switchboard/shared/contract/ids";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { scopeOf } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ConversationIdentity } from "../conversations/conversations.ts";
import { expireFiles } from "../files/records.ts";
import { replaceLoggedMessages } from "../log/changes.ts";
import { channelKey, insertMessages, type MessageRow, toMessage } from "../messages/messages.ts";
import { markTakenBack, NO_CONTENT } from "../messages/status.ts";

/** Marks a person's message as unsent, and removes what it said from its edits, its files and the log. */
export async function takeBack(tx: Transaction, conversation: ConversationIdentity, channelMessageId: string) {
  const { sql } = tx;
  const key = channelKey(conversation.id, channelMessageId);
  // Matches the id and its variants `id#…` and `id@…`. Both signs sort before "A".
  const found = await sql<MessageRow[]>`
    select * from messages
    where conversation_id || '/' || channel_message_id between ${key} and ${`${key}A`} and channel_message_id is not null
      and substr(channel_message_id, length(${channelMessageId}) + 1, 1) in ('', '#', '@')`;
  const own = found.filter(({ status }) => status === "received");
  if (found.length === 0) reserve(tx, conversation, channelMessageId);
  if (own.length === 0) return [];

  const ids = own.map(({ id }) => id);
  const since = timePart(Math.min(...own.map(({ created_at }) => created_at.getTime())) - MINUTE);
  const unsent = await markTakenBack(tx, conversation.id, ids, since);
  const logged = await replaceLoggedMessages(tx, conversation, unsent.map(toMessage), since);
  const contents = [...own.map(({ content }) => content), ...logged];
  await expireFiles(
    sql,
    contents.flatMap((content) => ("file_id" in content ? content.file_id : [])),
  );
  return [...unsent];
}

/** A deletion can overtake its message, which then counts as a repeat. On a shared sender it may be another app's, and in a group talk that was never stored. */
function reserve(tx: Transaction, conversation: ConversationIdentity, channel_message_id: string) {
  if (!conversation.livemode || conversation.kind) return;
  const { now } = tx;
  const times = { created_at: new Date(now), updated_at: new Date(now) };
  const place = { id: newId("msg", now), ...scopeOf(conversation), conversation_id: conversation.id };
  insertMessages(tx, [
    { ...place, direction: "in", status: "unsent", content: NO_CONTENT, channel_message_id, ...times },
  ]);
}
