import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import type { ErrorObject } from "@switchboard/shared/contract/service-error";
import type { WebhookAttempt, WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import { webhookLane } from "@switchboard/shared/lanes/names";
import { hurryLanes } from "@switchboard/shared/lanes/steer";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Queryable } from "@switchboard/shared/store/database";
import { isBeingErased } from "@switchboard/shared/store/erasures";
import { inScope, type Scope } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { holdEvent } from "../events/queries.ts";
import { mapPage, type Page } from "../http/paging.ts";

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
  acked_at?: Date | null;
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
    turn: row.turn_id ?? undefined,
    merged_into: row.merged_into ?? undefined,
    error: row.erased ? undefined : (row.error ?? undefined),
    created_at: iso(row.created_at),
  };
}

const isErased = (sql: Queryable) => sql`(
  select ${isBeingErased(sql)} from events e where e.app_id = d.app_id and e.livemode = d.livemode and e.id = d.event_id)`;

/** Reads a page of deliveries, and marks those of erased people. */
export async function markingErased(sql: Queryable, scope: Scope, read: () => Promise<Page<DeliveryRow>>) {
  // Asked first, since an erasure that ends after the page is read would leave no sign.
  const erasures = await sql<{ id: string }[]>`select conversation_id as id from erasures where ${inScope(sql, scope)}`;
  const page = await read();
  if (erasures.length === 0) return page;
  const events = await sql<{ id: string }[]>`
    select id from events where ${inScope(sql, scope)} and id = any(${page.data.map((row) => row.event_id)}::text[])
      and conversation_id || '' = any(${erasures.map(({ id }) => id)}::text[])`;
  return mapPage(page, (row): DeliveryRow => ({ ...row, erased: events.some(({ id }) => id === row.event_id) }));
}

export async function getDelivery(sql: Queryable, scope: Scope, id: string): Promise<DeliveryRow> {
  const [row] = await sql<DeliveryRow[]>`
    select d.*, ${isErased(sql)} as erased from webhook_deliveries d where id = ${id} and ${inScope(sql, scope)}`;
  if (!row) throw errors.notFound("webhook delivery");
  return row;
}

/** Wakes a delivery's lane, which also locks it against the dispatcher, and gives the delivery as it is then. */
export async function seize(tx: Transaction, scope: Scope, id: string) {
  const { endpoint_id, event_id } = await getDelivery(tx.sql, scope, id);
  const event = await holdEvent(tx.sql, scope, event_id);
  const lane = webhookLane(scope.app_id, endpoint_id, event?.conversation_id ?? undefined);
  await hurryLanes(tx, { lanes: [lane] });
  return { lane, delivery: await getDelivery(tx.sql, scope, id) };
}
