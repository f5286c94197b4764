import type { GateClient } from "@switchboard/shared/commands/client";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { Send } from "@switchboard/shared/contract/send";
import { isPassing, type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import type { LaneHandler, Step } from "@switchboard/shared/lanes/handler";
import { requestIdOf } from "@switchboard/shared/metrics/request-ids";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { scopeOf } from "@switchboard/shared/store/scope";
import type { Agent } from "undici";
import { attemptDelivery } from "./attempt.ts";
import { gatherBurst } from "./bursts.ts";
import { EndpointHealth } from "./endpoint-health.ts";
import { type Delivery, loadDeliveries } from "./load.ts";
import { dispatcherMetrics } from "./metrics.ts";
import { type DeliveryChange, type Outcome, recordOutcomes } from "./record.ts";
import { readReply } from "./reply.ts";
import { givesUpAt, retryDelayMs } from "./retries.ts";
import { hold, rest } from "./turns.ts";

type Next = Step<Outcome>;

export function createDeliveryHandler(
  runtime: Runtime,
  agent: Agent,
  gate: GateClient,
): LaneHandler<Id<"dlv">, Delivery, Outcome> {
  const { clock, config } = runtime;
  const health = new EndpointHealth();
  const metrics = dispatcherMetrics(runtime);

  function delivered({ id, event_id, type, endpoint }: Delivery, attempt?: WebhookAttempt, refusal?: Refusal): Next {
    const error = refusal && toErrorObject(refusal, config.baseUrl, requestIdOf(event_id));
    // An ack may have left a reply on it meanwhile, so the item goes only once it is seen to have ended.
    const more = type === "message.received" && Boolean(endpoint?.ack_timeout_seconds);
    return { outcome: { change: { id, status: "delivered", attempt, error } }, more };
  }

  function again(delivery: Delivery, delayMs: number, change: Pick<DeliveryChange, "attempt" | "waiting_reply">): Next {
    const retryAt = Math.min(clock.now() + delayMs, givesUpAt(delivery.since));
    return {
      retryAt,
      outcome: { change: { id: delivery.id, status: "pending", next_attempt_at: iso(retryAt), ...change } },
    };
  }

  /** The delivery stays at the head of its lane until the gate has decided, so the agent is not asked twice. */
  async function offer(delivery: Delivery, conversation: Id<"conv">, sends: Send[], attempt?: WebhookAttempt) {
    const answer = await gate.ask({
      scope: scopeOf(delivery),
      requestId: requestIdOf(delivery.event_id),
      to: { conversation },
      sends: sends.map((send) => ({ id: newId("msg", clock.now()), ...send })),
      replyKey: `${delivery.event_id}/${delivery.endpoint_id}`,
      terse: true,
    });
    const refusal = answer ? answer.refusal : errors.gateSilent().refusal;
    if (refusal) metrics.replyRefused(delivery, refusal);
    if (!refusal || !isPassing(refusal) || clock.now() >= givesUpAt(delivery.since)) {
      return delivered(delivery, attempt, refusal);
    }
    // Nobody is there to take a 429 or a 503, so the reply is kept and offered again.
    const delayMs = (refusal.retry_after ?? 5) * SECOND * (1 + Math.random() / 2);
    return again(delivery, delayMs, { attempt, waiting_reply: sends });
  }

  return {
    kind: "webhook",
    slots: { total: 4096, perApp: 512, perTarget: (endpoint) => health.slots(endpoint) },
    load: loadDeliveries,
    async act(delivery, head, signal) {
      const { lane } = head;
      const { id, conversation_id: conversation, waiting_reply, since, endpoint } = delivery;
      if (waiting_reply && conversation) return offer(delivery, conversation, waiting_reply);
      const heldUntil = delivery.held_until?.getTime() ?? 0;
      if (endpoint && heldUntil > clock.now()) return rest(lane, heldUntil);
      // One whose days went by behind another, or with no dispatcher running, is still owed an attempt.
      const isOwed = delivery.attempt_count === 0 && endpoint?.status === "enabled";
      if (!endpoint || (clock.now() >= givesUpAt(since) && !isOwed)) {
        metrics.gaveUp(delivery);
        return { outcome: { change: { id, status: "failed" } } };
      }
      if (endpoint.status === "disabled") return { retryAt: givesUpAt(since) };
      const isTurn = delivery.type === "message.received";
      if (isTurn && endpoint.merge_window_ms && !delivery.burst) {
        const gathered = await gatherBurst(runtime, delivery, head, endpoint.merge_window_ms);
        return "until" in gathered ? rest(lane, gathered.until) : { outcome: gathered, more: true };
      }

      const { attempt, accepted } = await attemptDelivery(runtime, agent, delivery, endpoint, signal);
      metrics.attempted(delivery, attempt);
      if (!accepted) {
        health.failed(lane.target, lane.name);
        return again(delivery, retryDelayMs(delivery.attempt_count + 1), { attempt });
      }
      health.succeeded(lane.target);
      if (isTurn && endpoint.ack_timeout_seconds && attempt.status_code === 202) {
        return hold(delivery, lane, attempt, endpoint.ack_timeout_seconds, clock.now());
      }
      const mayReply = isTurn && attempt.status_code === 200;
      if (!mayReply || !conversation) return delivered(delivery, attempt);
      const { sends, invalid } = readReply(accepted, () => JSON.parse(delivery.body).data.message.id);
      if (invalid) metrics.replyRefused(delivery, invalid);
      return sends.length > 0 ? offer(delivery, conversation, sends, attempt) : delivered(delivery, attempt, invalid);
    },
    record: recordOutcomes,
    canWait: () => true,
  };
}
