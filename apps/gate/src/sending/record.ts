import type { Channels } from "@switchboard/channels/channels";
import { noteSpelling, reconcileNames } from "@switchboard/core/people/addresses";
import { newId } from "@switchboard/shared/contract/ids";
import type { Plan } from "@switchboard/shared/contract/plan";
import { type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { readSubscribers } from "@switchboard/shared/log/deliveries";
import { iso } from "@switchboard/shared/runtime/clock";
import { toEventConversation } from "@switchboard/shared/store/conversations";
import { json, rows } from "@switchboard/shared/store/database";
import { channelKey, type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import {
  applyReceipts,
  PROGRESS,
  type ReceiptRow,
  receiptKey,
  storeReceipts,
} from "@switchboard/shared/store/receipts";
import { throttle } from "@switchboard/shared/store/sender-status";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import { extend } from "@switchboard/shared/util/collections";
import { gateMetrics } from "../metrics.ts";
import { about, type Route } from "../route.ts";
import { handOverAfter } from "./hand-over.ts";
import type { MessageJob } from "./load.ts";

/** What came of one part of a message. */
export type SendResult = { job: MessageJob } & (
  | { channelMessageId: string | undefined; alias?: string; leftAt?: number }
  | { refusal: Refusal; throttle?: string }
  /** Its answer was lost: it waits for proof, or is to go again. */
  | { doubted: true }
  | { repeats: true }
  /** Nothing has left, and this is to go in its place. */
  | { replanned: Plan }
);

type Progress = Exclude<SendResult, { replanned: Plan }>;

const REPEATED = "An answer from the channel was lost, so the contact may have a copy that cannot be edited or unsent.";

/** Notes the parts that went, and ends messages as sent or failed, each with its event. */
export async function recordSends(tx: Transaction, channels: Channels, all: SendResult[]): Promise<void> {
  const { sql } = tx;
  const results: Progress[] = [];
  for (const result of all) {
    if ("replanned" in result) await storePlan(tx, result.job.message, result.replanned);
    else results.push(result);
  }
  if (results.length === 0) return;
  const now = new Date(tx.now);
  const reported = results.filter(({ job }) => channels.get(job.sender.channel).traits.proofWaitMs);
  const aboutSenders = await heedAnswers(tx, channels, reported);
  const advanced = results.map((result) => ({
    route: result.job.route,
    message: advance(result, now, tx.runtime.config.baseUrl),
  }));
  const changes = advanced.map(
    ({ message: { id, status, channel_message_id, error, parts, delivered_as, doubted_at, left_at, updated_at } }) => {
      const times = { doubted_at, left_at: left_at && iso(left_at), updated_at: iso(updated_at) };
      return Object.assign(times, { id, status, channel_message_id, error, parts, delivered_as });
    },
  );
  const [updated, subscribers] = await Promise.all([
    sql<{ id: string }[]>`
    update messages m
    set status = c.status, channel_message_id = c.channel_message_id, error = c.error, parts = c.parts,
      delivered_as = coalesce(c.delivered_as, m.delivered_as), doubted_at = c.doubted_at, left_at = c.left_at,
      updated_at = c.updated_at
    from json_to_recordset(${rows(sql, changes)})
      c(id text, status text, channel_message_id text, error json, parts json, delivered_as json,
        doubted_at timestamptz, left_at timestamptz, updated_at timestamptz)
    where m.id = any(array[c.id]) and m.status = 'queued'
    returning m.id`,
    readSubscribers(
      sql,
      advanced.map(({ route }) => route),
    ),
  ]);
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
        conversation: toEventConversation(route, tx.now),
        data: { message: toMessage(message) },
      }),
    );
  // Receipts may have come before the answer that they follow from.
  const early = await applyReceipts(
    tx,
    reported.map(({ job }) => job.message.id),
  );
  const silenced = await handOverAfter(tx, stored);
  await append(tx, [...events, ...early, ...silenced, ...aboutSenders], subscribers);
}

async function storePlan({ sql }: Transaction, { id }: MessageRow, { parts, deliveredAs, instead }: Plan) {
  await sql`
    update messages set plan = ${json(sql, parts)}, delivered_as = ${json(sql, deliveredAs)}, fallback = null,
      parts = ${json(sql, parts.length > 1 ? { total: parts.length, ids: [] } : null)}, sent_instead = ${json(sql, instead)}
    where id = ${id} and status = 'queued'`;
}

/** On a channel that gives receipts: ties its ids to our messages, and notes what else its answers said. */
async function heedAnswers(tx: Transaction, channels: Channels, results: Progress[]): Promise<EventDraft[]> {
  const events: EventDraft[] = [];
  const receipts: ReceiptRow[] = [];
  for (const result of results) {
    const { sender, route, message } = result.job;
    if ("refusal" in result && result.throttle)
      events.push(...(await throttle(tx, channels, sender.id, result.throttle)));
    if (!("channelMessageId" in result) || !result.channelMessageId) continue;
    const key = receiptKey(sender.id, result.channelMessageId);
    receipts.push({ key, message_id: message.id, part: message.parts?.ids.length ?? 0, progress: PROGRESS.sent });
    if (result.alias && !route.has_written) await noteAlias(tx, route, result.alias);
  }
  await storeReceipts(tx, receipts);
  return events;
}

/** The contact's answers will come under the vendor's spelling of their phone, and may have done so already. */
async function noteAlias({ sql, runtime, afterCommit }: Transaction, route: Route, alias: string): Promise<void> {
  await noteSpelling(sql, route.contact_id, alias);
  if (alias === route.recipient) return;
  // In a transaction of its own, since it locks conversations. If it fails, their next message does the same.
  afterCommit(() => transact(runtime, (tx) => reconcileNames(tx, route, { recipient: alias, alias, address: {} })));
}

function advance(result: Progress, now: Date, baseUrl: string): MessageRow {
  const { message, route } = result.job;
  if ("refusal" in result) {
    const error = toErrorObject({ ...result.refusal, ...about(route) }, baseUrl, message.request_id ?? newId("req"));
    return { ...message, status: "failed", error, updated_at: now };
  }
  if ("doubted" in result) return { ...message, doubted_at: now };
  if ("repeats" in result) {
    const { type = message.content.type, reason = "" } = message.delivered_as ?? {};
    return {
      ...message,
      doubted_at: null,
      delivered_as: { type, reason: reason.includes(REPEATED) ? reason : `${reason} ${REPEATED}`.trim() },
    };
  }
  const { channelMessageId } = result;
  const channel_message_id = message.channel_message_id ?? channelMessageId;
  const parts = message.parts && { total: message.parts.total, ids: [...message.parts.ids, channelMessageId ?? ""] };
  const left_at = message.left_at ?? new Date(result.leftAt ?? message.doubted_at ?? now);
  if (parts && parts.ids.length < parts.total)
    return { ...message, channel_message_id, parts, left_at, doubted_at: null };
  return extend(message, { status: "sent", channel_message_id, parts, left_at, updated_at: now });
}
