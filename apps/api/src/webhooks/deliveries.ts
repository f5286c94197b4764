import { mapPage } from "@switchboard/core/paging/pages";
import { abandonTurn } from "@switchboard/core/turns/held-deliveries";
import {
  failDeliveries,
  getDelivery,
  lockDelivery,
  readDeliveryPage,
  toDelivery,
} from "@switchboard/core/webhooks/deliveries";
import { deliverAgain, retryNow } from "@switchboard/core/webhooks/replay";
import { idSchema } from "@switchboard/shared/contract/ids";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import * as v from "valibot";
import { pageFields, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { ackDelivery } from "./ack.ts";

/** Locks the delivery that carries this one, which is itself unless it was merged into a burst. */
async function lockCarrier(tx: Transaction, scope: Scope, id: string) {
  // Either request ends the attempt that holds the turn. That comes first, as a turn is locked before any lane.
  const named = await getDelivery(tx.sql, scope, id);
  const held = named.merged_into ? await getDelivery(tx.sql, scope, named.merged_into) : named;
  if (held.status === "pending" && held.turn_id) await abandonTurn(tx, held, held.turn_id);
  const seized = await lockDelivery(tx, scope, id);
  const carrier = seized.delivery.merged_into;
  return carrier ? lockDelivery(tx, scope, carrier) : seized;
}

const listDeliveries = route({
  route: "GET /v1/webhook_deliveries",
  name: "listWebhookDeliveries",
  needs: ["read"],
  summary: "Webhook deliveries with each attempt's answer, newest first",
  query: v.object({
    ...pageFields,
    webhook_endpoint: v.optional(idSchema("we")),
    event: v.optional(idSchema("evt")),
    status: v.optional(WebhookDelivery.entries.status),
  }),
  answer: pageOf(WebhookDelivery),
  async handle({ runtime: { sql }, caller: { scope }, query }) {
    return mapPage(await readDeliveryPage(sql, scope, query), toDelivery);
  },
});

const showDelivery = route({
  route: "GET /v1/webhook_deliveries/{id}",
  name: "getWebhookDelivery",
  needs: ["read"],
  summary: "One delivery. Its id comes with each attempt, in the header `Service-Delivery`",
  answer: WebhookDelivery,
  handle: async ({ runtime, caller, id }) => toDelivery(await getDelivery(runtime.sql, caller.scope, id)),
});

const retryDelivery = route({
  route: "POST /v1/webhook_deliveries/{id}/retry",
  name: "retryWebhookDelivery",
  needs: ["manage"],
  summary: "Try a delivery now. One that had ended joins the end of its conversation's queue, for three more days",
  body: fields({}),
  answer: WebhookDelivery,
  handle: ({ caller: { scope }, id, commit }) =>
    commit(async (tx) => {
      const { lane, delivery } = await lockCarrier(tx, scope, id);
      await retryNow(tx, lane, delivery);
      return toDelivery(await getDelivery(tx.sql, scope, id));
    }),
});

const skipDelivery = route({
  route: "POST /v1/webhook_deliveries/{id}/skip",
  name: "skipWebhookDelivery",
  needs: ["manage"],
  summary: "Mark a pending delivery failed, which frees the events behind it. One that has ended stays as it is",
  body: fields({}),
  answer: WebhookDelivery,
  handle: ({ caller: { scope }, id, commit }) =>
    commit(async (tx) => {
      const { delivery } = await lockCarrier(tx, scope, id);
      // Its item stays in the lane, and is dropped when it reaches the front.
      await failDeliveries(tx, [delivery.id], tx.now);
      return toDelivery(await getDelivery(tx.sql, scope, id));
    }),
});

const replayEvent = route({
  route: "POST /v1/events/{id}/replay",
  name: "replayEvent",
  needs: ["manage"],
  summary: "Deliver an event again, to one endpoint or to all that take its type. A reply to it goes out only once",
  body: fields({ webhook_endpoint: maybe(idSchema("we")) }),
  status: 201,
  answer: pageOf(WebhookDelivery),
  handle: ({ caller: { scope }, id, body, commit }) =>
    commit(async (tx) => ({
      data: (await deliverAgain(tx, scope, id, body.webhook_endpoint)).map(toDelivery),
      has_more: false,
    })),
});

export const deliveryRoutes = [listDeliveries, showDelivery, retryDelivery, skipDelivery, ackDelivery, replayEvent];
