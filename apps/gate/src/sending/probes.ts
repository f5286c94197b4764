import type { Trouble } from "@switchboard/channels/channel";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { SenderRow } from "@switchboard/shared/store/senders";
import type { Gate } from "../services.ts";

interface Doubt {
  askedAt: number;
  answer?: Promise<Trouble | undefined>;
}

/**
 * A channel that is down may answer every send with a 5xx, and each would fail as unknown, a whole backlog in
 * seconds. So after one unknown outcome, a sender's messages stay queued until a harmless call has worked.
 */
export function createProbes({ runtime, channels }: Gate) {
  const doubts = new Map<SenderRow["id"], Doubt>();

  async function ask(sender: SenderRow, doubt: Doubt, signal: AbortSignal): Promise<Trouble | undefined> {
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
    check(sender: SenderRow, signal: AbortSignal): Promise<Trouble | undefined> | undefined {
      const doubt = doubts.get(sender.id);
      if (doubt && performance.now() - doubt.askedAt > SECOND) {
        doubt.askedAt = Number.POSITIVE_INFINITY;
        doubt.answer = ask(sender, doubt, signal);
      }
      return doubt?.answer;
    },
  };
}
