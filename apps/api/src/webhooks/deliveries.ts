import { errors } from "@switchboard/shared/contract/errors";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import type { ErrorObject } from "@switchboard/shared/contract/service-error";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { type WebhookAttempt, WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { webhookLane } from "@switchboard/shared/lanes/names";
import { hurryLanes } from "@switchboard/shared/lanes/steer";
import {
  insertDeliveries,
  planDeliveries,
  queueDeliveries,
  subscribedEndpoints,
} from "@switchboard/shared/log/deliveries";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope, scopeKey } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import * as v from "valibot";
import { holdEvent } from "../events/queries.ts";
import { mapPage, pageFields, pageOf, readPage } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { getEndpoint } from "./queries.ts";

interface DeliveryRow extends Scope {
  id: Id<"dlv">;
  endpoint_id: Id<"we">;
  event_id: Id<"evt">;
  status: WebhookDelivery["status"];
  attempts: WebhookAttempt[];
  next_attempt_at?: Date | null;
  error?: ErrorObject | null;
  created_at: Date;
}

function toDelivery(row: DeliveryRow): WebhookDelivery {
  return {
    id: row.id,
    event: row.event_id,
    webhook_endpoint: row.endpoint_id,
    status: row.status,
    attempts: row.attempts,
    next_attempt_at: row.next_attempt_at ? iso(row.next_attempt_at) : undefined,
    error: row.error ?? undefined,
    created_at: iso(row.created_at),
  };
}

async function getDelivery(sql: Queryable, scope: Scope, id: string): Promise<DeliveryRow> {
  const [row] = await sql<DeliveryRow[]>`select * from webhook_deliveries where id = ${id} and ${inScope(sql, scope)}`;
  if (!row) throw errors.notFound("webhook delivery");
  return row;
}

/** Wakes a delivery's lane, which also locks it against the dispatcher, and gives the delivery as it is then. */
async function seize(tx: Transaction, scope: Scope, id: string) {
  const { endpoint_id, event_id } = await getDelivery(tx.sql, scope, id);
  const event = await holdEvent(tx.sql, scope, event_id);
  const lane = webhookLane(scope.app_id, endpoint_id, event?.conversation_id ?? undefined);
  await hurryLanes(tx, { lanes: [lane] });
  return { lane, delivery: await getDelivery(tx.sql, scope, id) };
}

async function markEvent(sql: Queryable, delivery: DeliveryRow): Promise<void> {
  await sql`
    update events e set webhook_failed = exists (select from webhook_deliveries where event_id = e.id and status = 'failed')
    where ${inScope(sql, delivery)} and id = ${delivery.event_id}`;
}

const listDeliveries = route({
  route: "GET /v1/webhook_deliveries",
  name: "listWebhookDeliveries",
  summary: "Webhook deliveries with each attempt's answer, newest first",
  query: v.object({
    ...pageFields,
    webhook_endpoint: v.optional(idSchema("we")),
    event: v.optional(idSchema("evt")),
    status: v.optional(WebhookDelivery.entries.status),
  }),
  answer: pageOf(WebhookDelivery),
  async handle({ runtime: { sql }, caller: { scope }, query }) {
    const filter = sql`
      ${query.webhook_endpoint ? sql`and endpoint_id = ${query.webhook_endpoint}` : sql``}
      ${query.event ? sql`and event_id = ${query.event}` : sql``}
      ${query.status ? sql`and status = ${query.status}` : sql``}`;
    const list = { table: "webhook_deliveries", prefix: "dlv", scope, filter };
    return mapPage(await readPage<DeliveryRow>(sql, list, query), toDelivery);
  },
});

const showDelivery = route({
  route: "GET /v1/webhook_deliveries/{id}",
  name: "getWebhookDelivery",
  summary: "One delivery. Its id comes with each attempt, in the header `Service-Delivery`",
  answer: WebhookDelivery,
  handle: async ({ runtime, caller, id }) => toDelivery(await getDelivery(runtime.sql, caller.scope, id)),
});

const retryDelivery = route({
  route: "POST /v1/webhook_deliveries/{id}/retry",
  name: "retryWebhookDelivery",
  summary: "Try a delivery now. One that had ended joins the end of its conversation's queue, for three more days",
  body: fields({}),
  answer: WebhookDelivery,
  handle: ({ caller: { scope }, id, commit }) =>
    commit(async (tx) => {
      const { sql, now } = tx;
      const { lane, delivery } = await seize(tx, scope, id);
      await getEndpoint(sql, scope, delivery.endpoint_id);
      const reopens = delivery.status !== "pending";
      if (reopens) await enqueue(tx, [{ lane, item: delivery.id }]);
      const [row] = await sql<[DeliveryRow]>`
        update webhook_deliveries
        set status = 'pending', next_attempt_at = ${iso(now)}, reopened_at = coalesce(${reopens ? iso(now) : null}, reopened_at)
        where id = ${id} returning *`;
      await markEvent(sql, row);
      return toDelivery(row);
    }),
});

const skipDelivery = route({
  route: "POST /v1/webhook_deliveries/{id}/skip",
  name: "skipWebhookDelivery",
  summary: "Mark a pending delivery failed, which frees the events behind it. One that has ended stays as it is",
  body: fields({}),
  answer: WebhookDelivery,
  handle: ({ caller: { scope }, id, commit }) =>
    commit(async (tx) => {
      const { delivery } = await seize(tx, scope, id);
      // Its lane item is dropped when its turn comes.
      const [skipped] = await tx.sql<DeliveryRow[]>`
        update webhook_deliveries set status = 'failed', next_attempt_at = null, waiting_reply = null
        where id = ${id} and status = 'pending' returning *`;
      if (skipped) await markEvent(tx.sql, skipped);
      return toDelivery(skipped ?? delivery);
    }),
});

const replayEvent = route({
  route: "POST /v1/events/{id}/replay",
  name: "replayEvent",
  summary: "Deliver an event again, to one endpoint or to all that take its type. A reply to it goes out only once",
  body: fields({ webhook_endpoint: maybe(idSchema("we")) }),
  status: 201,
  answer: pageOf(WebhookDelivery),
  handle: ({ caller: { scope }, id, body, commit }) =>
    commit(async (tx) => {
      const { sql, now } = tx;
      const event = await holdEvent(sql, scope, id);
      if (!event) throw errors.notFound("event");
      const endpoints = body.webhook_endpoint
        ? [await getEndpoint(sql, scope, body.webhook_endpoint, "webhook_endpoint")]
        : (await subscribedEndpoints(sql, [scope]))
            .get(scopeKey(scope))
            ?.filter(({ events }) => events.includes(event.type));
      const planned = planDeliveries(endpoints ?? [], event.conversation_id ?? undefined, now);
      const deliveries = planned.map((plan) => ({ ...plan, event_id: event.id }));
      await queueDeliveries(tx, planned);
      await insertDeliveries(tx, deliveries);
      const data = deliveries.map((row) =>
        toDelivery({ ...row, status: "pending", attempts: [], created_at: new Date(now) }),
      );
      return { data, has_more: false };
    }),
});

export const deliveryRoutes = [listDeliveries, showDelivery, retryDelivery, skipDelivery, replayEvent];
