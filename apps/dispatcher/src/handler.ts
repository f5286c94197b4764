import type { GateClient } from "@switchboard/core/commands/client";
import { countsAsTry } from "@switchboard/core/lanes/faults";
import type { LaneHandler, Step } from "@switchboard/core/lanes/handler";
import { requestIdOf } from "@switchboard/core/metrics/instruments";
import { abandonTurn } from "@switchboard/core/turns/held-deliveries";
import { createTurnOpener, type MessageDelivery } from "@switchboard/core/turns/push";
import { offerReply } from "@switchboard/core/turns/webhook-reply";
import {
  type Delivery,
  type DeliveryChange,
  loadDeliveries,
  type Outcome,
  recordOutcomes,
  recordSetAside,
  unpackDelivery,
} from "@switchboard/core/webhooks/attempts";
import { gatherBurst } from "@switchboard/core/webhooks/bursts";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { SECOND } from "@switchboard/shared/contract/limits";
import { isPassing, type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import type { Agent } from "undici";
import { attemptDelivery } from "./attempt.ts";
import { EndpointHealth } from "./endpoint-health.ts";
import { dispatcherMetrics } from "./metrics.ts";
import { type ReadReply, readReply } from "./reply.ts";
import { givesUpAt, retryDelayMs } from "./retries.ts";
import { followTurn, hold, rest } from "./turns.ts";

type Next = Step<Outcome>;

const isOfMessage = (delivery: Delivery): delivery is Delivery & MessageDelivery =>
  delivery.type === "message.received" && delivery.conversation_id !== null;

export function createDeliveryHandler(
  runtime: Runtime,
  agent: Agent,
  gate: GateClient,
): LaneHandler<Id<"dlv">, Delivery, Outcome> {
  const { clock, config } = runtime;
  const health = new EndpointHealth();
  const openTurn = createTurnOpener(runtime);
  const services = { runtime, gate, openTurn };
  const metrics = dispatcherMetrics(runtime);

  function delivered({ id, event_id, type, endpoint }: Delivery, attempt?: WebhookAttempt, refusal?: Refusal): Next {
    const error = refusal && toErrorObject(refusal, config.baseUrl, requestIdOf(event_id));
    // An ack may have left a reply on it meanwhile, so the item goes only once it is seen to have ended.
    const more = type === "message.received" && Boolean(endpoint?.ack_timeout_seconds);
    return { outcome: { change: { id, status: "delivered", attempt, error } }, more };
  }

  function again(delivery: Delivery, delayMs: number, change: Pick<DeliveryChange, "attempt" | "waiting_reply">): Next {
    const retryAt = Math.min(clock.now() + delayMs, givesUpAt(delivery.pending_since));
    return {
      retryAt,
      outcome: { change: { id: delivery.id, status: "pending", next_attempt_at: iso(retryAt), ...change } },
    };
  }

  /** The delivery stays at the head of its lane until the gate has decided, so the agent is not asked twice. */
  async function offer(delivery: Delivery & MessageDelivery, reply: ReadReply, attempt?: WebhookAttempt) {
    const { sends, invalid } = reply;
    const asked = { requestId: requestIdOf(delivery.event_id), leaseSeconds: delivery.endpoint?.ack_timeout_seconds };
    let fault: Error | undefined;
    const { refusal = invalid } = await offerReply(services, delivery, Object.assign(asked, reply)).catch((error) => {
      if (sends.length === 0) throw error;
      if (countsAsTry(error)) fault = error;
      return errors.unavailable();
    });
    if (refusal) metrics.replyRefused(delivery, refusal);
    if (!refusal || !isPassing(refusal)) return delivered(delivery, attempt, refusal);
    const kept = { attempt, waiting_reply: sends };
    if (clock.now() >= givesUpAt(delivery.pending_since)) {
      // The reply stays on the delivery, so a retry offers it again.
      metrics.gaveUp(delivery);
      const error = toErrorObject(refusal, config.baseUrl, asked.requestId);
      return { outcome: { change: { id: delivery.id, status: "failed" as const, error, ...kept } } };
    }
    if (refusal.type === "api_error" && !refusal.retry_after) fault = new Error("A gate met a fault with this reply");
    // Nobody is there to take a 429 or a 503, so the reply is kept and offered again.
    const delayMs = (refusal.retry_after ?? 5) * SECOND * (1 + Math.random() / 2);
    return { ...again(delivery, delayMs, kept), fault };
  }

  return {
    kind: "webhook",
    slots: { total: 4096, perApp: 512, perTarget: (endpoint) => health.slots(endpoint) },
    load: loadDeliveries,
    unpack: unpackDelivery,
    async act(delivery, { head, signal }) {
      const { lane } = head;
      const { id, waiting_reply, pending_since: since, endpoint } = delivery;
      const ofMessage = isOfMessage(delivery) ? delivery : undefined;
      if (waiting_reply && ofMessage) return offer(ofMessage, { sends: waiting_reply });

      const following = endpoint && followTurn(delivery, clock.now());
      if (following) return following;
      // One whose days went by behind another, or with no dispatcher running, is still owed an attempt.
      const isOwed = delivery.attempt_count === 0 && endpoint?.status === "enabled";
      if (!endpoint || (clock.now() >= givesUpAt(since) && !isOwed)) {
        metrics.gaveUp(delivery);
        return { outcome: { change: { id, status: "failed" } } };
      }
      if (endpoint.status === "disabled") return { retryAt: givesUpAt(since) };
      if (ofMessage && endpoint.merge_window_ms && !delivery.burst) {
        const gathered = gatherBurst(delivery, endpoint.merge_window_ms, clock.now());
        return "until" in gathered ? rest(gathered.until) : { outcome: gathered, more: true };
      }
      const holdSeconds = ofMessage && endpoint.ack_timeout_seconds;
      const pushed = holdSeconds ? await openTurn({ delivery: ofMessage, leaseSeconds: holdSeconds }) : undefined;
      if (pushed?.retryAt) return rest(pushed.retryAt);
      const turn = pushed?.turn;
      if (pushed) delivery.turn_id = turn?.id ?? null;
      if (delivery.needs_turn && !turn) return delivered(delivery);

      const { attempt, accepted } = await attemptDelivery(runtime, agent, delivery, endpoint, turn, signal);
      metrics.attempted(delivery, attempt);
      if (!accepted) {
        health.failed(lane.target, lane.name);
        // If this fails, the lease runs out instead.
        if (turn) await transact(runtime, (tx) => abandonTurn(tx, delivery, turn.id)).catch(() => {});
        return again(delivery, retryDelayMs(delivery.attempt_count + 1), { attempt });
      }
      health.succeeded(lane.target);
      if (!ofMessage) return delivered(delivery, attempt);
      if (holdSeconds && attempt.status_code === 202) return hold(delivery, attempt, holdSeconds, clock.now());
      const answered = () => JSON.parse(delivery.body).data.message.id;
      return offer(ofMessage, attempt.status_code === 200 ? readReply(accepted, answered) : { sends: [] }, attempt);
    },
    record: recordOutcomes,
    setAside: recordSetAside,
  };
}
