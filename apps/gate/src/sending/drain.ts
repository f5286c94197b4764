import type { Lane } from "@switchboard/shared/lanes/names";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { createBatcher } from "@switchboard/shared/util/batcher";
import type { Buckets } from "../buckets.ts";

/**
 * Lets a backlog leave at the sender's rate. What was not paced just now (an older message, a later part,
 * a notice) draws from a second bucket. Gives the time to come back if that is empty.
 */
export function createDrain({ clock }: Runtime, buckets: Buckets) {
  const take = createBatcher({ run: buckets.take });
  /** Per target, the last return time handed out. Spreading them keeps a backlog from asking all at once. */
  const lastReturn = new Map<string, number>();

  return async (sender: SenderRow, { target }: Lane): Promise<{ retryAt: number } | undefined> => {
    const now = clock.now();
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

export type Drain = ReturnType<typeof createDrain>;
