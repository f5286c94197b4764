import { SECOND } from "@switchboard/shared/contract/limits";
import type { Lane } from "@switchboard/shared/lanes/names";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { createBatcher } from "@switchboard/shared/util/batcher";
import type { Buckets } from "../buckets.ts";
import type { SendJob } from "./load.ts";

/**
 * Lets a backlog leave at the sender's rate. A fresh message was paced when it was accepted and passes at once;
 * an older one, or a notice, draws from a second bucket. Gives the time to come back if that is empty.
 */
export function createDrain({ clock }: Runtime, buckets: Buckets) {
  const take = createBatcher({ run: buckets.take });
  /** Per target, the last return time handed out. Spreading them keeps a backlog from asking all at once. */
  const lastReturn = new Map<string, number>();

  return async ({ sender, queued }: SendJob, { target }: Lane): Promise<{ retryAt: number } | undefined> => {
    const now = clock.now();
    if (queued && now - queued.message.created_at.getTime() < SECOND) return undefined;
    // Without Redis the backlog goes unpaced, and the channel's own requests to wait are the limit.
    const waitMs = await take({ bucket: `drain:${target}`, channel: sender.channel, count: 1 }).catch(() => 0);
    const last = lastReturn.get(target) ?? 0;
    if (waitMs === 0) {
      if (last < now) lastReturn.delete(target);
      return undefined;
    }
    const retryAt = Math.max(now + waitMs, last + buckets.intervalMs(sender.channel));
    lastReturn.set(target, retryAt);
    return { retryAt };
  };
}
