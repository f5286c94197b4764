import type { EventType } from "@switchboard/shared/contract/events";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import { type ErrorObject, toErrorObject } from "@switchboard/shared/contract/service-error";
import type { Turn } from "@switchboard/shared/contract/turns";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { withDates } from "@switchboard/shared/postgres/functions";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { Lane } from "../lanes/names.ts";
import { SET_ASIDE } from "../lanes/set-aside.ts";
import { requestIdOf } from "../metrics/instruments.ts";
import type { Burst, Mergeable } from "./bursts.ts";
import type { DeliveryRow } from "./deliveries.ts";
import type { EndpointSecrets } from "./endpoints.ts";

export interface Endpoint extends EndpointSecrets {
  id: Id<"we">;
  url: string;
  status: "enabled" | "disabled";
  api_version: string;
  ack_timeout_seconds: number | null;
  merge_window_ms: number | null;
}

/** A delivery that is still to be made. A new one travels with its wake-up, its endpoint's secrets still encrypted. */
export interface Delivery extends Omit<DeliveryRow, "status" | "attempts" | "created_at"> {
  attempt_count: number;
  /** When its three days began. */
  pending_since: Date;
  type: EventType;
  conversation_id: Id<"conv"> | null;
  body: string;
  /** Absent if it was deleted just as the event was written. */
  endpoint: Endpoint | undefined;
  /** That of its latest attempt. */
  turn?: { status: Turn["status"]; ended_at: Date | null; expires_at: Date } | null;
  mergeable?: Mergeable | null;
}

/** Restores the times of a delivery that came as JSON. */
export function unpackDelivery(delivery: Delivery): Delivery {
  withDates(delivery.endpoint);
  withDates(delivery.turn);
  return withDates(delivery);
}

export async function loadDeliveries(
  sql: Queryable,
  ids: Id<"dlv">[],
  lanes: Lane[],
): Promise<(Delivery | undefined)[]> {
  const names = lanes.map(({ name }) => name);
  type Loaded = { delivery: Delivery; event_body: string };
  const found = await sql<Loaded[]>`select * from load_deliveries(${ids}, ${names})`;
  const pending = found.map(({ delivery, event_body }) =>
    Object.assign(unpackDelivery(delivery), { body: event_body }),
  );
  const pendingById = indexBy(pending, ({ id }) => id);
  const endpoints = pending.flatMap(({ endpoint }) => endpoint ?? []);
  const endpointById = indexBy(endpoints, ({ id }) => id);
  return ids.map((id) => {
    const delivery = pendingById.get(id);
    return delivery && Object.assign(delivery, { endpoint: endpointById.get(delivery.endpoint_id) });
  });
}

export interface DeliveryChange {
  id: Id<"dlv">;
  status: "pending" | "delivered" | "failed";
  attempt?: WebhookAttempt;
  next_attempt_at?: string;
  held_until?: string;
  acked_at?: string;
  waiting_reply?: Send[];
  error?: ErrorObject;
}

export interface Outcome {
  change?: DeliveryChange;
  burst?: Burst;
}

export async function recordOutcomes(tx: Transaction, outcomes: Outcome[]): Promise<void> {
  const changes = outcomes.flatMap(({ change }) => change ?? []);
  const bursts = outcomes.flatMap(({ burst }) => burst ?? []);
  if (changes.length > 0) tx.write("record_deliveries", changes);
  if (bursts.length > 0) tx.write("fix_bursts", bursts);
}

/** Fails a delivery that leaves its lane. It keeps its reply, so that a retry does not ask the agent again. */
export async function recordSetAside(tx: Transaction, id: Id<"dlv">): Promise<void> {
  const { sql, runtime } = tx;
  const [found] = await sql<{ event_id: Id<"evt">; waiting_reply: Send[] | null }[]>`
    select event_id, waiting_reply from webhook_deliveries where id = ${id}`;
  if (!found) return;
  const error = toErrorObject(SET_ASIDE, runtime.config.baseUrl, requestIdOf(found.event_id));
  tx.write("record_deliveries", [{ id, status: "failed", error, waiting_reply: found.waiting_reply }]);
}
