import {
  codeOf,
  ifDebugging,
  perRuntime,
  refusalCounter,
  requestIdOf,
  stageLatency,
} from "@switchboard/core/metrics/instruments";
import type { Delivery } from "@switchboard/core/webhooks/attempts";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";

/** A failure's text begins with one of a few fixed words. */
function resultOf({ failure, status_code = 0 }: WebhookAttempt): string {
  if (failure) return failure.slice(0, failure.indexOf(":"));
  return status_code >= 200 && status_code < 300 ? "ok" : `${Math.floor(status_code / 100)}xx`;
}

/** Neither the endpoint's URL nor its answer: both may hold secrets. */
function about({ id, event_id, app_id, endpoint_id }: Delivery) {
  return { request_id: requestIdOf(event_id), app: app_id, endpoint: endpoint_id, delivery: id };
}

/** What the dispatcher counts and logs. */
export const dispatcherMetrics = perRuntime(({ metrics, log, clock }) => {
  const debug = ifDebugging(log);
  const attempts = metrics.counter("switchboard_webhook_attempts_total", "Posts to webhooks.", "result");
  const givenUp = metrics.counter("switchboard_webhooks_given_up_total", "Deliveries that ended as failed.");
  const waitLatency = stageLatency(metrics, "webhook_wait");
  const callLatency = stageLatency(metrics, "webhook_call");
  const countRefusal = refusalCounter(metrics, "reply");

  return {
    attempted(delivery: Delivery, attempt: WebhookAttempt) {
      const { duration_ms: ms, status_code: status } = attempt;
      const result = resultOf(attempt);
      attempts.labels(result).inc();
      callLatency(ms);
      if (delivery.attempt_count === 0) waitLatency(clock.now() - ms - delivery.pending_since.getTime());
      if (result === "ok") debug?.debug(Object.assign(about(delivery), { status, ms }), "Delivered a webhook");
      else log.info(Object.assign(about(delivery), { result, status, ms }), "A webhook attempt failed");
    },

    gaveUp(delivery: Delivery) {
      givenUp.inc();
      log.info(about(delivery), "Gave up on a delivery");
    },

    replyRefused(delivery: Delivery, refusal: Refusal) {
      countRefusal(refusal);
      log.info(Object.assign(about(delivery), { type: refusal.type, code: codeOf(refusal) }), "A reply was refused");
    },
  };
});
