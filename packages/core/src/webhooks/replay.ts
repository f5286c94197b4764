import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { enqueue } from "../lanes/enqueue.ts";
import type { Lane } from "../lanes/names.ts";
import { holdEvent } from "../log/queries.ts";
import { type DeliveryRow, spreadStatus } from "./deliveries.ts";
import { getEndpoint, readEndpoints } from "./endpoints.ts";
import { redeliver } from "./publish.ts";

/** The dispatcher posts events as they are stored, so none goes out again until all of its person's are scrubbed. */
const stillErasing = () => errors.unavailable();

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

/** Tries a locked delivery now. One that had ended joins the end of its lane, for three more days. */
export async function retryNow(tx: Transaction, lane: Lane, delivery: DeliveryRow): Promise<void> {
  const { sql, now } = tx;
  await getEndpoint(sql, delivery, delivery.endpoint_id);
  if (delivery.erased) throw stillErasing();
  const reopens = delivery.status !== "pending";
  if (reopens) enqueue(tx, [{ lane, item: delivery.id }]);
  await sql`
    update webhook_deliveries
    set status = 'pending', next_attempt_at = ${iso(now)}, reopened_at = coalesce(${reopens ? iso(now) : null}, reopened_at),
      held_until = null, turn_id = null, needs_turn = null, skipped_at = null,
      acked_at = case when status = 'pending' then acked_at end
    where id = ${delivery.id}`;
  spreadStatus(tx, [delivery]);
}

/** Delivers an event again, to one endpoint or to all that take its type. */
export async function deliverAgain(tx: Transaction, scope: Scope, id: string, endpoint: Id<"we"> | undefined) {
  const { sql } = tx;
  const event = await holdEvent(sql, scope, id);
  if (!event) throw errors.notFound("event");
  if (event.erased) throw stillErasing();
  const endpoints = endpoint
    ? [await getEndpoint(sql, scope, endpoint, "webhook_endpoint")]
    : (await readEndpoints(sql, scope)).filter(
        ({ status, events }) => status === "enabled" && events.includes(event.type),
      );
  const isMessage = event.type === "message.received";
  const waiting = isMessage
    ? await awaitingBurst(
        sql,
        event.id,
        endpoints.map((it) => it.id),
      )
    : [];
  const others = endpoints.filter(({ id }) => !waiting.some(({ endpoint_id }) => endpoint_id === id));
  const wanted = await Promise.all(
    others.map(async ({ id }) => ({
      endpoint_id: id,
      ...(isMessage ? await turnOf(sql, id, event.id) : { event_id: event.id }),
    })),
  );
  return [...waiting, ...redeliver(tx, scope, event.conversation_id ?? undefined, wanted)];
}

/** One that its app has retried meanwhile stays as it is, and the lane drops the extra item. */
export async function reopenSetAsideDelivery(tx: Transaction, id: string): Promise<void> {
  const { sql, now } = tx;
  const reopened = await sql<DeliveryRow[]>`
    update webhook_deliveries
    set status = 'pending', error = null, next_attempt_at = ${iso(now)}, reopened_at = ${iso(now)},
      held_until = null, turn_id = null, acked_at = null
    where id = ${id} and status = 'failed' returning *`;
  spreadStatus(tx, reopened);
}
