import type { ChannelFailure, Chat } from "@switchboard/channels/channel";
import type { Step } from "@switchboard/core/lanes/handler";
import { queuedSince } from "@switchboard/core/messages/messages";
import { MAX_QUEUED_MS } from "@switchboard/core/messages/queue";
import { findReceiptOf, firstUnclaimedId, refOf } from "@switchboard/core/messages/receipts";
import type { SenderRow } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { SECOND } from "@switchboard/shared/contract/limits";
import { partsOf } from "../planning/plan.ts";
import type { Gate } from "../services.ts";
import { backOff, handleFailure } from "./failures.ts";
import type { MessageJob } from "./jobs.ts";
import type { SendResult } from "./record.ts";

interface Doubt {
  askedAt: number;
  answer?: Promise<ChannelFailure | undefined>;
}

/**
 * A channel that is down may answer every send with a 5xx, and each would fail as unknown, a whole backlog in
 * seconds. So after one unknown outcome, a sender's messages stay queued until a harmless call has worked.
 */
export function createProbes({ runtime, channels }: Gate) {
  const doubts = new Map<SenderRow["id"], Doubt>();

  async function ask(sender: SenderRow, doubt: Doubt, signal: AbortSignal): Promise<ChannelFailure | undefined> {
    const answer = await channels.get(sender.channel).identify(runtime.vault.open(sender.credentials), signal);
    doubt.askedAt = performance.now();
    if (answer.kind !== "identity") return answer;
    if (doubts.get(sender.id) === doubt) doubts.delete(sender.id);
    return undefined;
  }

  return {
    doubt(sender: SenderRow): void {
      doubts.set(sender.id, { askedAt: Number.NEGATIVE_INFINITY });
    },
    /** Why not to send now, if there is a reason. All of a sender's lanes share one call a second. */
    check(sender: SenderRow, signal: AbortSignal): Promise<ChannelFailure | undefined> | undefined {
      const doubt = doubts.get(sender.id);
      if (doubt && performance.now() - doubt.askedAt > SECOND) {
        doubt.askedAt = Number.POSITIVE_INFINITY;
        doubt.answer = ask(sender, doubt, signal);
      }
      return doubt?.answer;
    },
  };
}

/**
 * What to do about a part whose call may or may not have worked. Where the channel can tell, the lane waits a while
 * for proof. Without any, the message fails as unknown, or goes again if the app set `on_unknown`.
 */
export async function resolveDoubt(
  gate: Gate,
  job: MessageJob,
  chat: () => Chat,
  signal: AbortSignal,
): Promise<Step<SendResult>> {
  const { message, sender } = job;
  const now = gate.runtime.clock.now();
  const since = queuedSince(message);
  const { proofWaitMs } = gate.channels.get(sender.channel).traits;

  if (proofWaitMs) {
    const proof = await seekProof(gate, job, chat, signal);
    if (typeof proof === "string") {
      const more = (message.parts?.ids.length ?? 0) + 1 < (message.parts?.total ?? 1);
      return { outcome: { job, channelMessageId: proof }, more };
    }
    const doubtedAt = message.doubted_at?.getTime() ?? now;
    const waiting = { outcome: message.doubted_at ? undefined : { job, doubted: true as const }, inDoubt: true };
    // A chat that cannot be looked at proves nothing either way, and nothing else could be sent meanwhile.
    if (proof && now - since < MAX_QUEUED_MS)
      return { ...waiting, ...(await handleFailure(gate, sender, proof, doubtedAt, job.conversation.recipient)) };
    if (now - doubtedAt < proofWaitMs) return { ...waiting, retryAt: now + SECOND };
  }
  return message.on_unknown === "resend"
    ? { outcome: { job, repeats: true }, retryAt: backOff(now, Math.max(since, now - 10 * SECOND)) }
    : { outcome: { job, refusal: errors.deliveryUnknown().refusal } };
}

/** The channel's id of the part, from a receipt that names it or from the chat, or why the chat cannot be seen. */
async function seekProof(
  { runtime: { sql }, channels }: Gate,
  { message, sender }: MessageJob,
  chat: () => Chat,
  signal: AbortSignal,
) {
  const channel = channels.get(sender.channel);
  const index = message.parts?.ids.length ?? 0;
  const named = await findReceiptOf(sql, message.id, index);
  if (named) return named;

  const part = partsOf(message, channel)[index];
  const seen =
    part && (await channel.lookFor?.(chat(), { part, ref: refOf(message.id, index) }, queuedSince(message), signal));
  if (seen?.kind !== "sightings") return seen;
  // An earlier message may have said the same.
  return firstUnclaimedId(sql, sender.id, seen.channelMessageIds);
}
