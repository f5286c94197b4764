import { SECOND } from "@switchboard/shared/contract/limits";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import type { Step } from "@switchboard/shared/lanes/handler";
import type { Lane } from "@switchboard/shared/lanes/names";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Delivery } from "./load.ts";
import type { Outcome } from "./record.ts";
import { retryDelayMs } from "./retries.ts";

/** Gives the lane up until then, so that it takes no slot. */
export function rest(lane: Lane, until: number, outcome: Outcome = {}): Step<Outcome> {
  return { retryAt: until, outcome: { ...outcome, rest: { lane: lane.name, until: iso(until) } } };
}

/** Keeps a delivery at the head of its lane for its ack. One that is never acknowledged backs off like a failure. */
export function hold(delivery: Delivery, lane: Lane, attempt: WebhookAttempt, timeoutSeconds: number, now: number) {
  const until = now + Math.max(timeoutSeconds * SECOND, retryDelayMs(delivery.holds ?? 0));
  const times = { held_until: iso(until), next_attempt_at: iso(until) };
  return rest(lane, until, { change: { id: delivery.id, status: "pending", attempt, ...times } });
}
