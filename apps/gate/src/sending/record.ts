import { newId } from "@switchboard/shared/contract/ids";
import { type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import { toEventConversation } from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import type { Queued } from "./load.ts";

export type SendResult = { queued: Queued } & ({ channelMessageId: string } | { refusal: Refusal });

/** Ends queued messages as sent or failed, each with its event. */
export async function recordSends(tx: Transaction, results: SendResult[]): Promise<void> {
  const { sql } = tx;
  const now = new Date(tx.now);
  const ended = results.map((result) => ({
    route: result.queued.route,
    message: end(result, now, tx.runtime.config.baseUrl),
  }));
  const changes = ended.map(({ message: { id, status, channel_message_id, error } }) => {
    return { id, status, channel_message_id, error };
  });
  const updated = await sql<{ id: string }[]>`
    update messages m
    set status = c.status, channel_message_id = c.channel_message_id, error = c.error, updated_at = ${iso(now)}
    from json_to_recordset(${rows(sql, changes)}) c(id text, status text, channel_message_id text, error json)
    where m.id = any(array[c.id]) and m.status = 'queued'
    returning m.id`;
  const changed = new Set(updated.map(({ id }) => id));

  const events = ended
    .filter(({ message }) => changed.has(message.id))
    .map(
      ({ route, message }): EventDraft => ({
        scope: route,
        type: message.status === "sent" ? "message.sent" : "message.failed",
        conversation: toEventConversation(route),
        data: { message: toMessage(message) },
      }),
    );
  await append(tx, events);
}

function end(result: SendResult, now: Date, baseUrl: string): MessageRow {
  const { message } = result.queued;
  if ("channelMessageId" in result) {
    return { ...message, status: "sent", channel_message_id: result.channelMessageId, updated_at: now };
  }
  const error = toErrorObject(result.refusal, baseUrl, message.request_id ?? newId("req"));
  return { ...message, status: "failed", error, updated_at: now };
}
