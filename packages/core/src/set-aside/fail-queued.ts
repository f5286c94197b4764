import { type Id, newId } from "@switchboard/shared/contract/ids";
import { type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import { type ConversationIdentity, toEventConversation } from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";

/** Fails those of the messages that are queued, each with its event. They must be in no lane. */
export async function failQueued(tx: Transaction, ids: Id<"msg">[], refusal: Refusal): Promise<number> {
  const { sql, now, runtime } = tx;
  const queued = await sql<(MessageRow & { conversation: ConversationIdentity })[]>`
    select m.*, (select to_json(c) from conversations c where c.id = m.conversation_id) as conversation
    from messages m where m.id = any(${ids}::text[]) and m.status = 'queued'
    order by array_position(${ids}::text[], m.id)`;
  const failed = queued.map(({ conversation, ...row }) => {
    const about = { ...refusal, conversation: conversation.id, sender: conversation.sender_id };
    const error = toErrorObject(about, runtime.config.baseUrl, row.request_id ?? newId("req"));
    return { conversation, message: { ...row, status: "failed" as const, error, updated_at: new Date(now) } };
  });
  const changes = failed.map(({ message: { id, error } }) => ({ id, error }));
  await sql`
    update messages m set status = 'failed', error = c.error, updated_at = ${iso(now)}
    from json_to_recordset(${rows(sql, changes)}) c(id text, error json) where m.id = any(array[c.id])`;
  const events = failed.map(
    ({ conversation, message }): EventDraft => ({
      scope: conversation,
      type: "message.failed",
      conversation: toEventConversation(conversation, now),
      data: { message: toMessage(message) },
    }),
  );
  await append(tx, events);
  return failed.length;
}
