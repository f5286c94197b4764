import { newId } from "@switchboard/shared/contract/ids";
import { type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import { toEventConversation } from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { channelKey, type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { gateMetrics } from "../metrics.ts";
import { about } from "../route.ts";
import type { MessageJob } from "./load.ts";

/** What came of one part of a message. */
export type SendResult = { job: MessageJob } & (
  | { channelMessageId: string | undefined }
  | { refusal: Refusal }
  | { repeats: true }
);

const REPEATED = "An answer from the channel was lost, so the contact may have a copy that cannot be edited or unsent.";

/** Notes the parts that went, and ends messages as sent or failed, each with its event. */
export async function recordSends(tx: Transaction, results: SendResult[]): Promise<void> {
  if (results.length === 0) return;
  const { sql } = tx;
  const now = new Date(tx.now);
  const advanced = results.map((result) => ({
    route: result.job.route,
    message: advance(result, now, tx.runtime.config.baseUrl),
  }));
  const changes = advanced.map(
    ({ message: { id, status, channel_message_id, error, parts, delivered_as, updated_at } }) => {
      return { id, status, channel_message_id, error, parts, delivered_as, updated_at: iso(updated_at) };
    },
  );
  const updated = await sql<{ id: string }[]>`
    update messages m
    set status = c.status, channel_message_id = c.channel_message_id, error = c.error, parts = c.parts,
      delivered_as = coalesce(c.delivered_as, m.delivered_as), updated_at = c.updated_at
    from json_to_recordset(${rows(sql, changes)})
      c(id text, status text, channel_message_id text, error json, parts json, delivered_as json, updated_at timestamptz)
    where m.id = any(array[c.id]) and m.status = 'queued'
    returning m.id`;
  const changed = new Set(updated.map(({ id }) => id));
  const stored = advanced.filter(({ message }) => changed.has(message.id));
  tx.afterCommit(async () => {
    const metrics = gateMetrics(tx.runtime);
    for (const { message } of stored) metrics.recorded(message);
  });

  const laterParts = stored.flatMap(({ message: { id, conversation_id, parts } }) =>
    parts && parts.ids.length > 1 ? { key: channelKey(conversation_id, parts.ids.at(-1) ?? ""), message_id: id } : [],
  );
  if (laterParts.length > 0) {
    await sql`
      insert into message_parts select * from json_populate_recordset(null::message_parts, ${rows(sql, laterParts)})
      on conflict do nothing`;
  }

  const events = stored
    .filter(({ message }) => message.status !== "queued")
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

function advance(result: SendResult, now: Date, baseUrl: string): MessageRow {
  const { message, route } = result.job;
  if ("refusal" in result) {
    const error = toErrorObject({ ...result.refusal, ...about(route) }, baseUrl, message.request_id ?? newId("req"));
    return { ...message, status: "failed", error, updated_at: now };
  }
  if ("repeats" in result) {
    const { type = message.content.type, reason = "" } = message.delivered_as ?? {};
    return {
      ...message,
      delivered_as: { type, reason: reason.includes(REPEATED) ? reason : `${reason} ${REPEATED}`.trim() },
    };
  }
  const { channelMessageId } = result;
  const channel_message_id = message.channel_message_id ?? channelMessageId;
  const parts = message.parts && { total: message.parts.total, ids: [...message.parts.ids, channelMessageId ?? ""] };
  if (parts && parts.ids.length < parts.total) return { ...message, channel_message_id, parts };
  return { ...message, status: "sent", channel_message_id, parts, updated_at: now };
}
