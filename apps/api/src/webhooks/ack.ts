import { offerReply } from "@switchboard/core/webhooks/reply";
import { errors } from "@switchboard/shared/contract/errors";
import { sendsOfReply } from "@switchboard/shared/contract/send";
import { isPassing, toErrorObject } from "@switchboard/shared/contract/service-error";
import { TurnAnswer } from "@switchboard/shared/contract/turns";
import { WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import { webhookLane } from "@switchboard/shared/lanes/names";
import { iso } from "@switchboard/shared/runtime/clock";
import { syncMerged } from "@switchboard/shared/store/bursts";
import { json, type Queryable } from "@switchboard/shared/store/database";
import * as v from "valibot";
import { holdEvent } from "../events/queries.ts";
import { type Call, route } from "../http/route.ts";
import { apiMetrics } from "../metrics.ts";
import { type DeliveryRow, getDelivery, seize, toDelivery } from "./delivery-rows.ts";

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
  // A fast agent's ack comes before its 202 is recorded, and then only the lane's claim shows that it was posted.
  const [{ seconds, posted }] = await sql<[{ seconds: number | null; posted: boolean }]>`
    select (select ack_timeout_seconds from webhook_endpoints where id = ${delivery.endpoint_id}) as seconds,
      exists (select from webhook_deliveries where id = ${delivery.id} and attempts <> '[]') or
      exists (select from lanes where name = ${lane.name} and (owner is not null or interrupted) and ${delivery.id} =
        (select item #>> '{}' from lane_items where lane = name order by position limit 1)) as posted`;
  if (!seconds && !delivery.holds) throw errors.noOpenTurn("is to an endpoint without `ack_timeout_seconds`");
  if (delivery.status === "delivered" || delivery.waiting_reply) throw errors.turnEnded();
  if (!posted) throw errors.noOpenTurn("has not been posted yet");
  // The setting may have been turned off while this turn was held.
  const leaseSeconds = seconds ?? (delivery.turn_id && LATE_LEASE_SECONDS);
  return { leaseSeconds, conversation_id: event.conversation_id, message: JSON.parse(event.body).data.message.id };
}

/** Offers the ack's reply under the key that a reply in the webhook's own answer would have. */
async function offerAck(call: Call<unknown, v.InferOutput<typeof TurnAnswer>>, delivery: DeliveryRow) {
  const { runtime, gate, requestId, body } = call;
  const { conversation_id, message, leaseSeconds } = await checkAckable(runtime.sql, delivery);
  const sends = sendsOfReply(body, () => message);
  const reply = { requestId, sends, ifLatest: Boolean(body.if_latest), leaseSeconds };
  const offered = await offerReply(runtime, gate, { ...delivery, conversation_id }, reply);
  if (offered.refusal) apiMetrics(runtime).replyRefused(offered.refusal);
  return { sends, ...offered };
}

export const ackDelivery = route({
  route: "POST /v1/webhook_deliveries/{id}/ack",
  name: "ackWebhookDelivery",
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
      const { sql, now } = tx;
      const { delivery } = await seize(tx, caller.scope, id);
      const lostTheKey = offered.sends.length > 0 && !offered.sent && !offered.refusal;
      if (delivery.acked_at) return { ...toDelivery(delivery), duplicate: offered.sent ? undefined : (true as const) };
      if (delivery.status !== "pending" && !offered.sent) throw errors.turnEnded();
      if (delivery.status !== "pending") return toDelivery(delivery);

      const { refusal } = offered;
      // What the gate cannot take now stays at the head of the lane, and the dispatcher offers it again.
      const kept = refusal && isPassing(refusal) ? offered.sends : undefined;
      const error = refusal && !kept ? toErrorObject(refusal, runtime.config.baseUrl, requestId) : undefined;
      const [acked] = await sql<[DeliveryRow]>`
        update webhook_deliveries
        set status = ${kept ? "pending" : "delivered"}, acked_at = ${iso(now)}, held_until = null, next_attempt_at = null,
          waiting_reply = ${kept ? json(sql, kept) : null}, error = ${error ? json(sql, error) : null}
        where id = ${id} returning *`;
      if (acked.burst) await syncMerged(sql, [id]);
      return { ...toDelivery(acked), duplicate: lostTheKey ? (true as const) : undefined };
    });
  },
});
