// A delivery of `message.received` to an endpoint with `ack_timeout_seconds` carries a turn.

import type { Id } from "@switchboard/shared/contract/ids";
import { insertDeliveries, planDeliveries, queueDeliveries } from "@switchboard/shared/log/deliveries";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope, scopeOf } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { holds, withLease } from "../turns/lease.ts";
import { type Push, type Pushed, pushTurn } from "../turns/push.ts";
import type { ConversationRef } from "../turns/store.ts";
import { takeTurnsFromNow } from "../turns/takers.ts";

export interface MessageDelivery extends Scope {
  id: Id<"dlv">;
  endpoint_id: Id<"we">;
  event_id: Id<"evt">;
  conversation_id: Id<"conv">;
  burst?: Id<"evt">[] | null;
  turn_id?: Id<"turn"> | null;
}

export function pushOf(delivery: MessageDelivery, leaseSeconds: number): Push {
  const { conversation_id: id, endpoint_id: endpoint, event_id: last, burst } = delivery;
  return { conversation: { ...scopeOf(delivery), id }, endpoint, first: burst?.[0] ?? last, last, leaseSeconds };
}

/** Gives a delivery the turn for its next attempt or, with `keep`, for its reply. */
export function openTurn(runtime: Runtime, delivery: MessageDelivery, seconds: number, keep = false): Promise<Pushed> {
  return pushTurn(runtime, { ...pushOf(delivery, seconds), keep }, ({ sql, send }, { turn }) => {
    if (turn || !keep) send(sql`update webhook_deliveries set turn_id = ${turn?.id ?? null} where id = ${delivery.id}`);
  });
}

/** Frees a delivery's turn for others, if it is still held: the endpoint did not take it, or it was skipped. */
export async function abandonTurn(tx: Transaction, delivery: Scope & { id: Id<"dlv"> }, turn: Id<"turn">) {
  await withLease(tx, scopeOf(delivery), turn, (lease) => {
    if (!holds(lease)) return;
    lease.state.release(lease.turn);
    tx.send(tx.sql`update webhook_deliveries set turn_id = null where id = ${delivery.id} and turn_id = ${turn}`);
  });
}

/** For a change that may make an endpoint hold turns. If none did, what came before gets no turn from it. */
export async function beginHolding(tx: Transaction, scope: Scope): Promise<void> {
  if ((await holdingEndpoints(tx.sql, scope)).length === 0) await takeTurnsFromNow(tx, scope);
}

const holdingEndpoints = (sql: Queryable, scope: Scope) => sql<(Scope & { id: Id<"we">; merges: boolean })[]>`
  select id, app_id, livemode, merge_window_ms is not null as merges from webhook_endpoints
  where ${inScope(sql, scope)} and status = 'enabled' and ack_timeout_seconds is not null
    and 'message.received' = any(events)`;

/** Delivers an event once more to the endpoints that hold turns, so that they get a turn for what is unanswered. */
export async function deliverTurnAgain(tx: Transaction, conversation: ConversationRef, event: Id<"evt">) {
  const endpoints = await holdingEndpoints(tx.sql, conversation);
  const planned = planDeliveries(endpoints, conversation.id, tx.now);
  queueDeliveries(tx, planned);
  insertDeliveries(
    tx,
    planned.map((plan, index) => ({ ...plan, event_id: event, burst: endpoints[index]?.merges ? [event] : undefined })),
  );
}
