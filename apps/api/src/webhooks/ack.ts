import { webhookLane } from "@switchboard/core/lanes/names";
import { holdEvent } from "@switchboard/core/log/queries";
import { offerReply } from "@switchboard/core/turns/webhook-reply";
import {
  type DeliveryRow,
  getDelivery,
  lockDelivery,
  readAckTerms,
  recordAck,
  toDelivery,
} from "@switchboard/core/webhooks/deliveries";
import { errors } from "@switchboard/shared/contract/errors";
import { sendsOfReply } from "@switchboard/shared/contract/send";
import { isPassing, toErrorObject } from "@switchboard/shared/contract/service-error";
import { TurnAnswer } from "@switchboard/shared/contract/turns";
import { WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import type { Queryable } from "@switchboard/shared/postgres/database";
import * as v from "valibot";
import { staffFields } from "../auth/needs.ts";
import { type Call, route } from "../http/route.ts";
import { apiMetrics } from "../metrics.ts";

const LATE_LEASE_SECONDS = 60;

/** The message that a delivery's turn is about, if the turn is open. */
async function checkAckable(sql: Queryable, delivery: DeliveryRow) {
  if (delivery.merged_into) throw errors.noOpenTurn(`was merged into ${delivery.merged_into}`);
  const event = await holdEvent(sql, delivery, delivery.event_id);
  if (event?.type !== "message.received" || !event.conversation_id) {
    throw errors.noOpenTurn("is not of a `message.received` event");
  }
  if (delivery.status === "failed") throw errors.turnEnded();
  const lane = webhookLane(delivery.app_id, delivery.endpoint_id, event.conversation_id);
  const { seconds, posted } = await readAckTerms(sql, delivery, lane);
  if (!seconds && !delivery.holds) throw errors.noOpenTurn("is to an endpoint without `ack_timeout_seconds`");
  if (delivery.status === "delivered" || delivery.waiting_reply) throw errors.turnEnded();
  if (!posted) throw errors.noOpenTurn("has not been posted yet");
  // The setting may have been turned off while this turn was held.
  const leaseSeconds = seconds ?? (delivery.turn_id && LATE_LEASE_SECONDS);
  return {
    leaseSeconds,
    conversation_id: event.conversation_id,
    logged: event.body,
    message: JSON.parse(event.body).data.message.id,
  };
}

/** Offers the ack's reply under the key that a reply in the webhook's own answer would have. */
async function offerAck(call: Call<unknown, v.InferOutput<typeof TurnAnswer>>, delivery: DeliveryRow) {
  const { runtime, requestId, body } = call;
  const { conversation_id, logged, message, leaseSeconds } = await checkAckable(runtime.sql, delivery);
  const sends = sendsOfReply(body, () => message);
  const reply = { requestId, sends, ifLatest: Boolean(body.if_latest), leaseSeconds };
  const offered = await offerReply(call, { ...delivery, conversation_id, body: logged }, reply);
  if (offered.refusal) apiMetrics(runtime).replyRefused(offered.refusal);
  return { sends, ...offered };
}

export const ackDelivery = route({
  route: "POST /v1/webhook_deliveries/{id}/ack",
  name: "ackWebhookDelivery",
  needs: ["send"],
  alsoNeeds: staffFields,
  summary: "End a turn that was answered with 202, with a reply or none. This frees the conversation's next events",
  body: TurnAnswer,
  answer: v.strictObject({ ...WebhookDelivery.entries, duplicate: v.optional(v.literal(true)) }),
  async handle(call) {
    const { runtime, caller, id, requestId, commit } = call;
    const before = await getDelivery(runtime.sql, caller.scope, id);
    if (before.acked_at) return { ...toDelivery(before), duplicate: true as const };
    // The reply is queued before the lane is freed, so the next turn finds it in the conversation.
    const offered = await offerAck(call, before);

    return commit(async (tx) => {
      const { delivery } = await lockDelivery(tx, caller.scope, id);
      const lostTheKey = offered.sends.length > 0 && !offered.sent && !offered.refusal;
      if (delivery.acked_at) return { ...toDelivery(delivery), duplicate: offered.sent ? undefined : (true as const) };
      if (delivery.status !== "pending" && !offered.sent) throw errors.turnEnded();
      if (delivery.status !== "pending") return toDelivery(delivery);

      const { refusal } = offered;
      // What the gate cannot take now stays at the head of the lane, and the dispatcher offers it again.
      const kept = refusal && isPassing(refusal) ? offered.sends : undefined;
      const error = refusal && !kept ? toErrorObject(refusal, runtime.config.baseUrl, requestId) : undefined;
      const acked = await recordAck(tx, id, kept, error);
      return { ...toDelivery(acked), duplicate: lostTheKey ? (true as const) : undefined };
    });
  },
});
