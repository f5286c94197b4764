import { SECOND } from "@switchboard/shared/contract/limits";
import { type Refusal, ServiceError } from "@switchboard/shared/contract/service-error";

/** A client's timer for `retry_after` may fire a moment early. */
const LEEWAY_MS = 50;

/**
 * Once a frame is told to wait, later frames to its conversation are told the same until that wait is over.
 * Otherwise one would slip through, and the repeat of the first would arrive after it.
 */
export class Holds {
  readonly #byConversation = new Map<string, { refusal: Refusal; until: number }>();

  check(to: string, now: number): void {
    const hold = this.#byConversation.get(to);
    if (!hold || hold.until <= now) return;
    throw new ServiceError({ ...hold.refusal, retry_after: Math.ceil((hold.until - now) / SECOND) });
  }

  note(to: string, refusal: Refusal, now: number): void {
    if (!refusal.retry_after || !["rate_limited", "api_error"].includes(refusal.type)) return;
    for (const [other, { until }] of this.#byConversation) {
      if (until > now) break;
      this.#byConversation.delete(other);
    }
    if ((this.#byConversation.get(to)?.until ?? 0) > now) return;
    this.#byConversation.set(to, { refusal, until: now + refusal.retry_after * SECOND - LEEWAY_MS });
  }
}
