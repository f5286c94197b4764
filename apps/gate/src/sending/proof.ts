import type { Chat } from "@switchboard/channels/channel";
import { errors } from "@switchboard/shared/contract/errors";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { Step } from "@switchboard/shared/lanes/handler";
import { queuedSince } from "@switchboard/shared/store/messages";
import { channelIdOf, receiptKey } from "@switchboard/shared/store/receipts";
import { partsOf } from "../content/plan.ts";
import type { Gate } from "../services.ts";
import { MAX_QUEUED_MS, type MessageJob } from "./load.ts";
import type { SendResult } from "./record.ts";
import { backOff, heedTrouble } from "./trouble.ts";

/**
 * What to do about a part whose call may or may not have worked. Where the channel can tell, the lane waits a while
 * for proof. Without any, the message fails as unknown, or goes again if its sender asked for that.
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
      return { ...waiting, ...(await heedTrouble(gate, sender, proof, doubtedAt, job.route.recipient)) };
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
  const [receipt] = await sql<{ key: string }[]>`
    select key from receipts where message_id = ${message.id} and part = ${index} limit 1`;
  if (receipt) return channelIdOf(receipt);

  const part = partsOf(message, channel)[index];
  const seen = part && (await channel.lookFor?.(chat(), part, queuedSince(message), signal));
  if (seen?.kind !== "sightings") return seen;
  // An earlier message may have said the same.
  const keys = seen.channelMessageIds.map((id) => receiptKey(sender.id, id));
  const others = await sql<{ key: string }[]>`
    select key from receipts where key = any(${keys}::text[]) and message_id is not null`;
  const taken = new Set(others.map(channelIdOf));
  return seen.channelMessageIds.find((id) => !taken.has(id));
}
