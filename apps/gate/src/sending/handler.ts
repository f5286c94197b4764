import type { SendOutcome } from "@switchboard/channels/channel";
import type { Channels } from "@switchboard/channels/channels";
import { errors } from "@switchboard/shared/contract/errors";
import { HOUR, SECOND } from "@switchboard/shared/contract/limits";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { LaneHandler, Step } from "@switchboard/shared/lanes/lane-worker";
import type { SendItem } from "@switchboard/shared/lanes/names";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { flagSender } from "@switchboard/shared/store/sender-status";
import type { Buckets } from "../buckets.ts";
import { about } from "../route.ts";
import { membership } from "../rules/membership.ts";
import { createDrain } from "./drain.ts";
import { loadSendJobs, type SendJob } from "./load.ts";
import { recordSends, type SendResult } from "./record.ts";

const MAX_QUEUED_MS = 72 * HOUR;
/** Restoring a sender wakes its lanes; this only bounds a wake-up that raced with parking. */
const PARKED_MS = HOUR;

export function createSendHandler(
  runtime: Runtime,
  channels: Channels,
  buckets: Buckets,
): LaneHandler<SendItem, SendJob, SendResult> {
  const { sql, clock, vault, log } = runtime;
  const warn = warnSparingly(log, "A channel cannot take sends; they stay queued");
  const drain = createDrain(runtime, buckets);

  const fail = ({ queued }: SendJob, refusal: Refusal): Step<SendResult> => ({
    outcome: queued && { queued, refusal: { ...refusal, ...about(queued.route) } },
  });

  /** The rules that time can change, once more just before the call. */
  function recheck(job: SendJob): Step<SendResult> | undefined {
    const { sender, queued } = job;
    const now = clock.now();
    if (sender.status !== "active") return queued ? { retryAt: now + PARKED_MS } : {};
    if (queued) {
      const tooOld = now - queued.message.created_at.getTime() > MAX_QUEUED_MS;
      const broken = tooOld ? errors.queuedTooLong() : membership({ route: queued.route, sender, now });
      if (broken) return fail(job, broken.refusal);
    }
    const pausedUntil = sender.paused_until?.getTime() ?? 0;
    return pausedUntil > now ? { retryAt: pausedUntil } : undefined;
  }

  // What an answer says about the sender or contact is written best effort: if it is lost, the next call hears it again.
  async function follow(job: SendJob, outcome: SendOutcome): Promise<Step<SendResult>> {
    const { sender, queued } = job;
    const now = clock.now();
    switch (outcome.kind) {
      case "accepted":
        return { outcome: queued && { queued, channelMessageId: outcome.channelMessageId } };
      case "refused":
        if (queued && outcome.refusal.channel_code === "contact_blocked") {
          await sql`
            update conversations set opted_in = false, blocked_at = coalesce(blocked_at, ${iso(now)})
            where id = ${queued.route.id}`.catch(warn);
        }
        return fail(job, outcome.refusal);
      case "unknown":
        log.warn({ message: queued?.message.id, reason: outcome.reason }, "A send's outcome is unknown");
        return fail(job, errors.deliveryUnknown().refusal);
      case "unauthorized":
        await flagSender(runtime, channels, sender.id, sender.credentials).catch(warn);
        return { retryAt: now + SECOND };
      case "unavailable": {
        warn(outcome.reason);
        if (outcome.waitMs === undefined) return { retryAt: now + backoff(now, queued?.message.created_at) };
        const retryAt = now + outcome.waitMs;
        await sql`update senders set paused_until = greatest(paused_until, ${iso(retryAt)}) where id = ${sender.id}`.catch(
          warn,
        );
        return { retryAt };
      }
    }
  }

  return {
    kind: "send",
    slots: { total: 2048, perApp: 512, perTarget: () => 128 },
    load: (items) => loadSendJobs(sql, items),
    async act(job, head, signal) {
      if (head.interrupted) return fail(job, errors.deliveryUnknown().refusal);
      const held = recheck(job) ?? (await drain(job, head.lane));
      if (held) return held;
      const { channel, credentials } = job.sender;
      return follow(job, await channels.get(channel).send(vault.open(credentials), job.outbound, signal));
    },
    record: recordSends,
  };
}

/** Waits about half as long as the message has so far, so that no count of attempts need be kept. */
function backoff(now: number, since: Date | undefined): number {
  const waited = since ? now - since.getTime() : 10 * SECOND;
  return Math.min(Math.max(waited / 2, SECOND / 2), 30 * SECOND) * (0.75 + Math.random() / 2);
}
