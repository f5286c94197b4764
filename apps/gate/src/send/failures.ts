import type { ChannelFailure } from "@switchboard/channels/channel";
import type { SenderRow } from "@switchboard/core/senders/senders";
import { flagSender, pauseSender } from "@switchboard/core/senders/status";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { Gate } from "../services.ts";

const SEVERAL_CHATS = 3;

/**
 * Acts on a call that had no effect, and says when to try it again. What it says about the sender is written
 * best effort: if that is lost, the next call hears it again.
 */
export async function handleFailure(
  gate: Gate,
  sender: SenderRow,
  failure: ChannelFailure,
  waitingSince: number,
  recipient?: string,
): Promise<{ retryAt: number }> {
  const { runtime, channels, warn } = gate;
  const now = runtime.clock.now();
  if (failure.kind === "unauthorized") {
    await flagSender(runtime, channels, sender.id, sender.credentials, failure.reason).catch(warn);
    return { retryAt: now + SECOND };
  }
  warn(failure.reason);
  if (failure.waitMs === undefined) return { retryAt: backOff(now, waitingSince) };
  const retryAt = now + failure.waitMs;
  // A vendor does not say which of its limits was hit. It is taken for the chat's, until several chats hear the same.
  if (recipient && (await gate.pacer.restChat(sender, recipient, retryAt)) < SEVERAL_CHATS) return { retryAt };
  await pauseSender(runtime.sql, sender.id, retryAt).catch(warn);
  return { retryAt };
}

/** Waits about half as long as the item has so far, so that no count of attempts need be kept. */
export function backOff(now: number, waitingSince: number): number {
  return now + Math.min(Math.max((now - waitingSince) / 2, SECOND / 2), 30 * SECOND) * (0.75 + Math.random() / 2);
}

/** When to come back, if the channel has asked the sender to wait. */
export function paused({ paused_until }: SenderRow, now: number): { retryAt: number } | undefined {
  const retryAt = paused_until?.getTime() ?? 0;
  return retryAt > now ? { retryAt } : undefined;
}
