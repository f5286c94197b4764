import { abandonTurn } from "@switchboard/core/webhooks/held";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { insertDeliveries, planDeliveries, queueDeliveries, readSubscribers } from "@switchboard/shared/log/deliveries";
import { iso } from "@switchboard/shared/runtime/clock";
import { syncMerged } from "@switchboard/shared/store/bursts";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope, scopeKey } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import * as v from "valibot";
import { holdEvent } from "../events/queries.ts";
import { mapPage, pageFields, pageOf, readPage } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { ackDelivery } from "./ack.ts";
import { type DeliveryRow, getDelivery, markingErased, seize, toDelivery } from "./delivery-rows.ts";
import { getEndpoint } from "./queries.ts";

/** The dispatcher posts events as they are stored, so none goes out again until all of its person's are scrubbed. */
const stillErasing = () => errors.unavailable();

/** Seizes the delivery that carries this one, which is itself unless it was merged into a burst. */
async function seizeTurn(tx: Transaction, scope: Scope, id: string) {
  // Either request ends the attempt that holds the turn. That comes first, as a turn is locked before any lane.
  const named = await getDelivery(tx.sql, scope, id);
  const held = named.merged_into ? await getDelivery(tx.sql, scope, named.merged_into) : named;
  if (held.status === "pending" && held.turn_id) await abandonTurn(tx, held, held.turn_id);
  const seized = await seize(tx, scope, id);
  const carrier = seized.delivery.merged_into;
  return carrier ? seize(tx, scope, carrier) : seized;
}

/** The event and burst that replay a message's whole turn, so that its reply key is the one the turn had. */
async function turnOf(sql: Queryable, endpoint: Id<"we">, event: Id<"evt">) {
  const [turn] = await sql<{ event_id: Id<"evt">; burst: Id<"evt">[] }[]>`
    select c.event_id, c.burst from webhook_deliveries d join webhook_deliveries c on c.id = coalesce(d.merged_into, d.id)
    where d.event_id = ${event} and d.endpoint_id = ${endpoint} and c.burst is not null order by d.id limit 1`;
  if (turn) return turn;
  // A replay never joins a burst of new messages.
  const merging = await sql`select from webhook_endpoints where id = ${endpoint} and merge_window_ms > 0`;
  return { event_id: event, burst: merging.count > 0 ? [event] : undefined };
}

/** An event's deliveries that have yet to join a burst. A replay of one would be a second turn, with its own reply. */
function awaitingBurst(sql: Queryable, event: Id<"evt">, endpoints: Id<"we">[]) {
  return sql<DeliveryRow[]>`
    select d.* from webhook_deliveries d join webhook_endpoints w on w.id = d.endpoint_id
    where d.event_id = ${event} and w.id = any(${endpoints}::text[]) and w.merge_window_ms > 0
      and d.status = 'pending' and d.attempts = '[]' and d.burst is null and d.merged_into is null`;
}

async function markEvent(sql: Queryable, delivery: DeliveryRow): Promise<void> {
  await sql`
    update events e set webhook_failed = exists (select from webhook_deliveries where event_id = e.id and status = 'failed')
    where ${inScope(sql, delivery)} and id = ${delivery.event_id}`;
  if (delivery.burst) await syncMerged(sql, [delivery.id]);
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
    const { webhook_endpoint: endpoint, event, status } = query;
    const anyOf = endpoint && !event && !status ? { column: "endpoint_id", values: [endpoint] } : undefined;
    // Spelled as the index of undelivered ones is.
    const hasStatus = status === "delivered" ? sql`status` : sql`nullif(status, 'delivered')`;
    const filter = sql`
      ${endpoint && !anyOf ? sql`and endpoint_id = ${endpoint}` : sql``}
      ${event ? sql`and event_id = ${event}` : sql``}
      ${status ? sql`and ${hasStatus} = ${status}` : sql``}`;
    const list = { table: "webhook_deliveries", prefix: "dlv", scope, filter, anyOf };
    return mapPage(await markingErased(sql, scope, () => readPage<DeliveryRow>(sql, list, query)), toDelivery);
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
      const { lane, delivery } = await seizeTurn(tx, scope, id);
      await getEndpoint(sql, scope, delivery.endpoint_id);
      if (delivery.erased) throw stillErasing();
      const reopens = delivery.status !== "pending";
      if (reopens) enqueue(tx, [{ lane, item: delivery.id }]);
      const [row] = await sql<[DeliveryRow]>`
        update webhook_deliveries
        set status = 'pending', next_attempt_at = ${iso(now)}, reopened_at = coalesce(${reopens ? iso(now) : null}, reopened_at),
          held_until = null, turn_id = null, acked_at = case when status = 'pending' then acked_at end
        where id = ${delivery.id} returning *`;
      await markEvent(sql, row);
      return toDelivery(await getDelivery(sql, scope, id));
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
      const { delivery } = await seizeTurn(tx, scope, id);
      // Its lane item is dropped when its turn comes.
      const [skipped] = await tx.sql<DeliveryRow[]>`
        update webhook_deliveries set status = 'failed', next_attempt_at = null, waiting_reply = null
        where id = ${delivery.id} and status = 'pending' returning *`;
      if (skipped) await markEvent(tx.sql, skipped);
      return toDelivery(await getDelivery(tx.sql, scope, id));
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
      if (event.erased) throw stillErasing();
      const endpoints = body.webhook_endpoint
        ? [await getEndpoint(sql, scope, body.webhook_endpoint, "webhook_endpoint")]
        : (await readSubscribers(sql, [scope]))
            .get(scopeKey(scope))
            ?.filter(({ events }) => events.includes(event.type));
      const ids = endpoints?.map(({ id }) => id) ?? [];
      const waiting = event.type === "message.received" ? await awaitingBurst(sql, event.id, ids) : [];
      const others = endpoints?.filter(({ id }) => !waiting.some(({ endpoint_id }) => endpoint_id === id));
      const planned = planDeliveries(others ?? [], event.conversation_id ?? undefined, now);
      queueDeliveries(tx, planned);
      const deliveries = await Promise.all(
        planned.map(async (plan) => ({
          ...plan,
          ...(event.type === "message.received"
            ? await turnOf(sql, plan.endpoint_id, event.id)
            : { event_id: event.id }),
        })),
      );
      insertDeliveries(tx, deliveries);
      const data = deliveries.map((row) =>
        toDelivery({ ...row, status: "pending", attempts: [], created_at: new Date(now) }),
      );
      return { data: [...waiting.map(toDelivery), ...data], has_more: false };
    }),
});

export const deliveryRoutes = [listDeliveries, showDelivery, retryDelivery, skipDelivery, ackDelivery, replayEvent];
