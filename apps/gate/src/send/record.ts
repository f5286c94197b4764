import type { Channels } from "@switchboard/channels/channels";
import type { ConversationFacts } from "@switchboard/core/conversations/facts";
import { reconcileNames } from "@switchboard/core/inbound/reconcile";
import type { EventDraft } from "@switchboard/core/log/append";
import { storePartKeys, storePlan } from "@switchboard/core/messages/changes";
import { PROGRESS, type ReceiptRow, receiptKey, storeReceipts } from "@switchboard/core/messages/receipts";
import {
  afterCall,
  applyReceipts,
  type CallResult,
  statusEvent,
  storeProgress,
} from "@switchboard/core/messages/status";
import { noteSpelling } from "@switchboard/core/people/contacts";
import { idsOf } from "@switchboard/core/retention/hooks";
import { throttle } from "@switchboard/core/senders/status";
import { handOverAfter } from "@switchboard/core/turns/hand-over";
import { publish } from "@switchboard/core/webhooks/publish";
import type { Plan } from "@switchboard/shared/contract/plan";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import { gateMetrics } from "../metrics.ts";
import type { MessageJob } from "./jobs.ts";

/** What came of one part of a message. */
export type SendResult = { job: MessageJob } & (CallResult | Replanned);

/** Nothing has left, and this plan is to go in the message's place. */
type Replanned = { replanned: Plan };

type Progress = Exclude<SendResult, Replanned>;

/** Notes the parts that went, and ends messages as sent or failed, each with its event. */
export async function recordSends(tx: Transaction, channels: Channels, all: SendResult[]): Promise<void> {
  const results: Progress[] = [];
  for (const result of all) {
    if ("replanned" in result) await storePlan(tx, result.job.message, result.replanned);
    else results.push(result);
  }
  if (results.length === 0) return;
  const now = new Date(tx.now);
  const reported = results.filter(({ job }) => channels.get(job.sender.channel).traits.proofWaitMs);
  const aboutSenders = await recordChannelAnswers(tx, channels, reported);
  const advanced = results.map((result) => ({
    conversation: result.job.conversation,
    message: afterCall(result.job.message, result.job.conversation, result, now, tx.runtime.config.baseUrl),
  }));
  const changed = await storeProgress(
    tx,
    advanced.map(({ message }) => message),
  );
  const stored = advanced.filter(({ message }) => changed.has(message.id));
  tx.afterCommit(async () => {
    const metrics = gateMetrics(tx.runtime);
    for (const { message } of stored) metrics.recorded(message);
  });

  storePartKeys(tx, stored);

  const events = stored
    .filter(({ message }) => message.status !== "queued")
    .map(({ conversation, message }) => statusEvent(conversation, message, tx.now));
  // Receipts may have come before the answer that they follow from. With `assumes`, `storeProgress` has ruled that out.
  const early = tx.assumes ? [] : await applyReceipts(tx, idsOf(reported.map(({ job }) => job.message)));
  const silenced = await handOverAfter(tx, stored);
  publish(tx, [...events, ...early, ...silenced, ...aboutSenders]);
}

/** On a channel that gives receipts: ties its ids to our messages, and notes what else its answers said. */
async function recordChannelAnswers(tx: Transaction, channels: Channels, results: Progress[]): Promise<EventDraft[]> {
  const events: EventDraft[] = [];
  const receipts: ReceiptRow[] = [];
  for (const result of results) {
    const { sender, conversation, message } = result.job;
    if ("refusal" in result && result.throttle)
      events.push(...(await throttle(tx, channels, sender.id, result.throttle)));
    if (!("channelMessageId" in result) || !result.channelMessageId) continue;
    const key = receiptKey(sender.id, result.channelMessageId);
    receipts.push({ key, message_id: message.id, part: message.parts?.ids.length ?? 0, progress: PROGRESS.sent });
    if (result.alias && !conversation.has_written) noteAlias(tx, conversation, result.alias);
  }
  if (receipts.length > 0) storeReceipts(tx, receipts);
  return events;
}

/** The contact's answers will come under the vendor's spelling of their phone, and may have done so already. */
function noteAlias({ sql, send, runtime, afterCommit }: Transaction, conversation: ConversationFacts, alias: string) {
  send(noteSpelling(sql, conversation.contact_id, alias));
  if (alias === conversation.recipient) return;
  // In a transaction of its own, since it locks conversations. If it fails, their next message does the same.
  afterCommit(() =>
    transact(runtime, (tx) => reconcileNames(tx, conversation, { recipient: alias, alias, address: {} })),
  );
}
