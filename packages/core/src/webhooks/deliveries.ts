import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import type { ErrorObject } from "@switchboard/shared/contract/service-error";
import type { WebhookAttempt, WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import { json, type Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { isBeingErased } from "../erasures/erasures.ts";
import { hurryLanes } from "../lanes/manage.ts";
import { type Lane, webhookLane } from "../lanes/names.ts";
import { holdEvent } from "../log/queries.ts";
import { mapPage, type Page, type PageRequest, readPage } from "../paging/pages.ts";
import { idsOf } from "../retention/hooks.ts";

export interface DeliveryRow extends Scope {
  id: Id<"dlv">;
  endpoint_id: Id<"we">;
  event_id: Id<"evt">;
  status: WebhookDelivery["status"];
  attempts: WebhookAttempt[];
  next_attempt_at?: Date | null;
  held_until?: Date | null;
  holds?: number | null;
  turn_id?: Id<"turn"> | null;
  /** It repeats an event only to bring a turn, and is not posted without one. */
  needs_turn?: boolean | null;
  acked_at?: Date | null;
  skipped_at?: Date | null;
  burst?: Id<"evt">[] | null;
  merged_into?: Id<"dlv"> | null;
  waiting_reply?: Send[] | null;
  error?: ErrorObject | null;
  created_at: Date;
  /** Its person is erased, and what the endpoint answered may not have been cleared yet. */
  erased?: boolean | null;
}

export function toDelivery(row: DeliveryRow): WebhookDelivery {
  return {
    id: row.id,
    event: row.event_id,
    webhook_endpoint: row.endpoint_id,
    status: row.status,
    attempts: row.erased ? [] : row.attempts,
    next_attempt_at: row.next_attempt_at ? iso(row.next_attempt_at) : undefined,
    held_until: row.held_until && row.status === "pending" ? iso(row.held_until) : undefined,
    acked_at: row.acked_at ? iso(row.acked_at) : undefined,
    skipped_at: row.skipped_at ? iso(row.skipped_at) : undefined,
    turn: row.turn_id ?? undefined,
    merged_into: row.merged_into ?? undefined,
    error: row.erased ? undefined : (row.error ?? undefined),
    created_at: iso(row.created_at),
  };
}

const isErased = (sql: Queryable) => sql`(
  select ${isBeingErased(sql)} from events e where e.app_id = d.app_id and e.livemode = d.livemode and e.id = d.event_id)`;

/** Reads a page of deliveries, and marks those of erased people. */
async function markingErased(sql: Queryable, scope: Scope, read: () => Promise<Page<DeliveryRow>>) {
  // Asked first, since an erasure that ends after the page is read would leave no sign.
  const erasures = await sql<{ id: string }[]>`select conversation_id as id from erasures where ${inScope(sql, scope)}`;
  const page = await read();
  if (erasures.length === 0) return page;
  const events = await sql<{ id: string }[]>`
    select id from events where ${inScope(sql, scope)} and id = any(${page.data.map((row) => row.event_id)}::text[])
      and array[conversation_id, from_id] && ${erasures.map(({ id }) => id)}::text[]`;
  return mapPage(page, (row): DeliveryRow => ({ ...row, erased: events.some(({ id }) => id === row.event_id) }));
}

export async function getDelivery(sql: Queryable, scope: Scope, id: string): Promise<DeliveryRow> {
  const [row] = await sql<DeliveryRow[]>`
    select d.*, ${isErased(sql)} as erased from webhook_deliveries d where id = ${id} and ${inScope(sql, scope)}`;
  if (!row) throw errors.notFound("webhook delivery");
  return row;
}

/** Wakes a delivery's lane, which also locks it against the dispatcher, and gives the delivery as it is then. */
export async function lockDelivery(tx: Transaction, scope: Scope, id: string) {
  const { endpoint_id, event_id } = await getDelivery(tx.sql, scope, id);
  const event = await holdEvent(tx.sql, scope, event_id);
  const lane = webhookLane(scope.app_id, endpoint_id, event?.conversation_id ?? undefined);
  hurryLanes(tx, [lane]);
  return { lane, delivery: await getDelivery(tx.sql, scope, id) };
}

interface DeliveryFilter extends PageRequest {
  webhook_endpoint?: Id<"we">;
  event?: Id<"evt">;
  status?: WebhookDelivery["status"];
}

export function readDeliveryPage(sql: Queryable, scope: Scope, query: DeliveryFilter): Promise<Page<DeliveryRow>> {
  const { webhook_endpoint: endpoint, event, status } = query;
  const [column, value] = event ? ["event_id", event] : ["endpoint_id", status ? undefined : endpoint];
  const anyOf = value && { column, values: [value] };
  // This must match the expression in the index of undelivered ones.
  const hasStatus = status === "delivered" ? sql`status` : sql`nullif(status, 'delivered')`;
  const filter = sql`
    ${endpoint && endpoint !== value ? sql`and endpoint_id = ${endpoint}` : sql``}
    ${status ? sql`and ${hasStatus} = ${status}` : sql``}`;
  const list = { table: "webhook_deliveries", prefix: "dlv", scope, filter, anyOf };
  return markingErased(sql, scope, () => readPage<DeliveryRow>(sql, list, query));
}

/** Copies deliveries' new status to their events, and to the deliveries that were merged into them. */
export const spreadStatus = (tx: Transaction, changed: { id: string }[]) => tx.write("spread_status", idsOf(changed));

/** Fails those that are pending, and gives their number. A kept reply goes too, so a retry asks the agent again. */
export async function failDeliveries(tx: Transaction, ids: string[], skippedAt?: number): Promise<number> {
  const failed = await tx.sql<DeliveryRow[]>`
    update webhook_deliveries set status = 'failed', next_attempt_at = null, waiting_reply = null,
      skipped_at = ${skippedAt ? iso(skippedAt) : null}
    where id = any(${ids}::text[]) and status = 'pending' returning id`;
  spreadStatus(tx, failed);
  return failed.length;
}

/** Whether a delivery has been posted, and how long its endpoint holds a turn. */
export async function readAckTerms(sql: Queryable, { id, endpoint_id }: DeliveryRow, lane: Lane) {
  // A fast agent's ack comes before its 202 is recorded, and then only the lane's claim shows that it was posted.
  const [terms] = await sql<[{ seconds: number | null; posted: boolean | null }]>`
    select (select ack_timeout_seconds from webhook_endpoints where id = ${endpoint_id}) as seconds,
      exists (select from webhook_deliveries where id = ${id} and attempts <> '[]')
        or (select item #>> '{}' from lane_head(${lane.name}) where in_hand) = ${id} as posted`;
  return terms;
}

/** With `kept`, a reply that the gate could not take yet, the delivery stays pending and a dispatcher offers it again. */
export async function recordAck(tx: Transaction, id: string, kept?: Send[], error?: ErrorObject) {
  const { sql, now } = tx;
  const [acked] = await sql<[DeliveryRow]>`
    update webhook_deliveries
    set status = ${kept ? "pending" : "delivered"}, acked_at = ${iso(now)}, held_until = null, next_attempt_at = null,
      waiting_reply = ${json(sql, kept)}, error = ${json(sql, error)}
    where id = ${id} returning *`;
  if (acked.burst) spreadStatus(tx, [acked]);
  return acked;
}

export type Attached = Pick<DeliveryRow, "id" | "turn_id">;

export function attachTurns(tx: Transaction, attached: Attached[]): void {
  if (attached.length > 0) tx.write("attach_turns", attached);
}

export const detachTurn = (sql: Queryable, id: Id<"dlv">, turn: Id<"turn">) =>
  sql`update webhook_deliveries set turn_id = null where id = ${id} and turn_id = ${turn}`;

/** Forgets what endpoints answered to these events of an erased person. */
export async function scrubDeliveries(sql: Queryable, events: string[]): Promise<void> {
  await sql`
    update webhook_deliveries set attempts = '[]', waiting_reply = null, error = null, next_attempt_at = null,
      status = case when status = 'pending' then 'failed' else status end
    where event_id = any(${events}::text[])`;
}
