import { type Id, newId } from "@switchboard/shared/contract/ids";
import { rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy, indexBy } from "@switchboard/shared/util/collections";
import { atOnce, enqueue, type NewLanes, wake } from "../lanes/enqueue.ts";
import { type Lane, webhookLane } from "../lanes/names.ts";
import { reservationMs, type WakeUp } from "../lanes/reservations.ts";
import { type Appended, type EventDraft, prepareAppend } from "../log/append.ts";
import type { StoredEvent } from "../log/events.ts";
import { addToTail } from "../log/tail.ts";
import type { Delivery, Endpoint } from "./attempts.ts";
import type { DeliveryRow } from "./deliveries.ts";

/** A larger batch shares its claim and its load among many, and its events would only make the wake-ups heavy. */
const MAX_CARRIED_CHARACTERS = 32 * 1024;

interface Published {
  log: Appended;
  /** The deliveries, each with its event's place among the drafts, from 1. Null if there are none. */
  entries: (Lane & { item: Id<"dlv">; token: string | null; nth: number })[] | null;
  new_lanes: NewLanes;
  /** Those whose new lanes are reserved. */
  endpoints: Endpoint[] | null;
}

/**
 * Logs events, and queues a delivery of each to the endpoints that take it. Call it last in a transaction, since it locks the logs' heads.
 */
export function publish(tx: Transaction, drafts: EventDraft[]): void {
  if (drafts.length === 0) return;
  const { now, runtime } = tx;
  const append = prepareAppend(tx, drafts);
  const at = Date.now();
  const reservedMs = append.characters <= MAX_CARRIED_CHARACTERS ? reservationMs(runtime) : null;
  // Six of the random digits make way for each delivery's number. The last ones stay, since they keep a process's ids in order.
  const id = newId("dlv", now);
  const idStart = id.slice(0, 14) + id.slice(-10);
  const published = tx.write<Published>("publish", ...append.args, idStart, iso(now), iso(atOnce(now)), reservedMs);

  tx.afterCommit(async () => {
    const { log, entries, new_lanes, endpoints } = await published();
    const stored = append.stored(log);
    const endpointOf = indexBy(endpoints ?? [], ({ id }) => id as string);
    const wakeUps: WakeUp<Id<"dlv">, Delivery>[] = [];
    const byLane = groupBy(entries ?? [], ({ name }) => name);
    for (const [{ name, kind, app_id, target, item, token, nth }] of byLane.values()) {
      const [position, event, endpoint] = [new_lanes[name], stored[nth - 1], endpointOf.get(target)];
      // A lane that was there already has a worker, a wake-up or a due time.
      if (!position) continue;
      const first = event && endpoint && { item, position, at, job: newDelivery(item, event, endpoint, now) };
      wakeUps.push({ name, kind, app_id, target, reservation: token, first });
    }
    await Promise.all([wake(runtime, wakeUps), addToTail(runtime, stored)]);
  });
}

function newDelivery(id: Id<"dlv">, event: Scope & StoredEvent, endpoint: Endpoint, now: number): Delivery {
  const { app_id, livemode, id: event_id, type, conversation_id, body } = event;
  const made = { attempt_count: 0, pending_since: new Date(now) };
  return { id, app_id, livemode, event_id, type, conversation_id, body, endpoint, endpoint_id: endpoint.id, ...made };
}

/** Queues another delivery of a logged event to each of these endpoints. `burst` makes it a whole turn, which merges with no other. */
export function redeliver(
  tx: Transaction,
  scope: Scope,
  conversation: Id<"conv"> | undefined,
  wanted: Redelivery[],
): DeliveryRow[] {
  const { sql, now } = tx;
  const deliveries = wanted.map((it): DeliveryRow => {
    return {
      ...scopeOf(scope),
      ...it,
      id: newId("dlv", now),
      status: "pending",
      attempts: [],
      created_at: new Date(now),
    };
  });
  if (deliveries.length === 0) return [];
  enqueue(
    tx,
    deliveries.map(({ id, endpoint_id }) => ({ lane: webhookLane(scope.app_id, endpoint_id, conversation), item: id })),
  );
  tx.send(
    sql`insert into webhook_deliveries select * from json_populate_recordset(null::webhook_deliveries, ${rows(sql, deliveries)})`,
  );
  return deliveries;
}

type Redelivery = Pick<DeliveryRow, "endpoint_id" | "event_id" | "burst" | "needs_turn">;
