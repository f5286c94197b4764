import type { Step } from "@switchboard/core/lanes/handler";
import type { Delivery, Outcome } from "@switchboard/core/webhooks/attempts";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import { iso } from "@switchboard/shared/runtime/clock";
import { retryDelayMs } from "./retries.ts";

/** Gives the lane up until then, so that it takes no slot. */
export function rest(until: number, outcome?: Outcome): Step<Outcome> {
  return { retryAt: until, rests: true, outcome };
}

/** Keeps a delivery at the head of its lane for its ack. One that is never acknowledged backs off like a failure. */
export function hold(delivery: Delivery, attempt: WebhookAttempt, timeoutSeconds: number, now: number) {
  const until = now + Math.max(timeoutSeconds * SECOND, retryDelayMs(delivery.holds ?? 0));
  const times = { held_until: iso(until), next_attempt_at: iso(until) };
  return rest(until, { change: { id: delivery.id, status: "pending", attempt, ...times } });
}

/** What to do about a delivery that was posted before. Gives nothing if it is to be posted again. */
export function followTurn({ id, held_until, turn }: Delivery, now: number): Step<Outcome> | undefined {
  if (turn?.ended_at) {
    if (turn.status === "released") return undefined;
    const change = turn.status === "failed" ? { status: "failed" as const } : { acked_at: iso(turn.ended_at) };
    return { outcome: { change: { id, status: "delivered", ...change } } };
  }
  // The turn's holder may have extended its lease.
  const until = held_until ? Math.max(held_until.getTime(), turn?.expires_at.getTime() ?? 0) : 0;
  if (until <= now) return undefined;
  return rest(until, { change: { id, status: "pending", held_until: iso(until), next_attempt_at: iso(until) } });
}
