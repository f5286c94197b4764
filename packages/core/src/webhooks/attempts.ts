import type { EventType } from "@switchboard/shared/contract/events";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import { type ErrorObject, toErrorObject } from "@switchboard/shared/contract/service-error";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import { byPrimaryKey, type Queryable, rows } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import { markResting } from "../lanes/manage.ts";
import { SET_ASIDE } from "../lanes/set-aside.ts";
import { refreshWebhookStatus } from "../log/changes.ts";
import type { StoredEvent } from "../log/events.ts";
import { requestIdOf } from "../metrics/instruments.ts";
import { idsOf } from "../retention/hooks.ts";
import { type Burst, recordBurst, syncMerged } from "./bursts.ts";
import type { EndpointSecrets } from "./endpoints.ts";

export interface Endpoint extends EndpointSecrets {
  id: Id<"we">;
  url: string;
  status: "enabled" | "disabled";
  api_version: string;
  ack_timeout_seconds: number | null;
  merge_window_ms: number | null;
}

interface Pending extends Scope {
  id: Id<"dlv">;
  endpoint_id: Id<"we">;
  event_id: Id<"evt">;
  attempt_count: number;
  waiting_reply: Send[] | null;
  held_until: Date | null;
  holds: number | null;
  turn_id: Id<"turn"> | null;
  burst: Id<"evt">[] | null;
  /** When its three days began. */
  since: Date;
  type: EventType;
  conversation_id: Id<"conv"> | null;
  body: string;
}

export interface Delivery extends Pending {
  /** Absent if it was deleted just as the event was written. */
  endpoint: Endpoint | undefined;
}

/** Endpoints as `w`, with all that a post needs. */
export const selectEndpoints = (sql: Queryable) => sql`
  select w.id, url, w.status, secret, previous_secret, previous_secret_until, older_secrets, a.api_version,
    ack_timeout_seconds, merge_window_ms
  from webhook_endpoints w join apps a on a.id = w.app_id`;

/** A new delivery as it travels with its wake-up. The endpoint's secrets stay encrypted. */
export interface Parcel {
  id: Id<"dlv">;
  since: number;
  event: Scope & StoredEvent;
  endpoint: Omit<Endpoint, "previous_secret_until"> & { previous_secret_until: string | null };
}

export function unpackDelivery({ id, since, event, endpoint }: Parcel): Delivery {
  const until = endpoint.previous_secret_until;
  return {
    id,
    app_id: event.app_id,
    livemode: event.livemode,
    endpoint_id: endpoint.id,
    event_id: event.id,
    attempt_count: 0,
    waiting_reply: null,
    held_until: null,
    holds: null,
    burst: null,
    turn_id: null,
    since: new Date(since),
    type: event.type,
    conversation_id: event.conversation_id,
    body: event.body,
    endpoint: { ...endpoint, previous_secret_until: until ? new Date(until) : null },
  };
}

export async function loadDeliveries(sql: Queryable, ids: Id<"dlv">[]): Promise<(Delivery | undefined)[]> {
  const [pending, endpoints] = await sql.batch([
    sql<Pending[]>`
      select d.id, d.app_id, d.livemode, d.endpoint_id, d.event_id, jsonb_array_length(d.attempts) as attempt_count,
        d.waiting_reply, d.held_until, d.holds, d.burst, d.turn_id,
        coalesce(d.reopened_at, d.created_at) as since, e.type, e.conversation_id, e.body
      from webhook_deliveries d, lateral (
        select * from events where app_id = d.app_id and livemode = d.livemode and id = d.event_id limit 1) e
      where d.id = any(${ids}::text[]) and d.status = 'pending' and d.merged_into is null
        and (e.from_id is null or exists (select from contacts where id = e.from_id))`,
    sql<Endpoint[]>`
      ${selectEndpoints(sql)}
      where w.id = any(array(
        select endpoint_id from webhook_deliveries where id = any(${ids}::text[]) and ${byPrimaryKey(sql)}))`,
  ]);
  const pendingById = indexBy(pending, ({ id }) => id);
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
  /** It is delivered, and no other delivery was merged into it. */
  isAlone?: boolean;
}

export interface Outcome {
  change?: DeliveryChange;
  burst?: Burst;
  /** The lane waits because its endpoint asked for that, and so is no backlog. */
  rest?: { lane: string; until: string };
}

export async function recordOutcomes(tx: Transaction, outcomes: Outcome[]): Promise<void> {
  const { sql } = tx;
  const changes = outcomes.flatMap(({ change }) => change ?? []);
  const rests = outcomes.flatMap(({ rest }) => rest ?? []);
  await Promise.all([
    changes.length > 0 && recordChanges(tx, changes),
    markResting(sql, rests),
    ...outcomes.map(({ burst }) => burst && recordBurst(sql, burst)),
  ]);
}

/** Fails a delivery that leaves its lane. It keeps its reply, so that a retry does not ask the agent again. */
export async function recordSetAside(tx: Transaction, id: Id<"dlv">): Promise<void> {
  const { sql, runtime } = tx;
  const [found] = await sql<{ event_id: Id<"evt">; waiting_reply: Send[] | null }[]>`
    select event_id, waiting_reply from webhook_deliveries where id = ${id}`;
  if (!found) return;
  const error = toErrorObject(SET_ASIDE, runtime.config.baseUrl, requestIdOf(found.event_id));
  await recordChanges(tx, [{ id, status: "failed", error, waiting_reply: found.waiting_reply ?? undefined }]);
}

async function recordChanges({ sql, send }: Transaction, changes: DeliveryChange[]): Promise<void> {
  // An ack can overtake the answer to its own attempt. It stands, and only the attempt is added.
  const changing = send(sql<{ id: string; event_id: string; status: string; carries: boolean | null }[]>`
    with changes as (
      select * from json_to_recordset(${rows(sql, changes)}) c(id text, status text, attempt jsonb,
        next_attempt_at timestamptz, held_until timestamptz, acked_at timestamptz, waiting_reply json, error json)),
    overtaken as (
      update webhook_deliveries d set attempts = d.attempts || c.attempt from changes c
      where d.id = any(array[c.id]) and d.acked_at is not null and c.attempt is not null),
    changed as (
      update webhook_deliveries d
      set status = c.status, attempts = d.attempts || coalesce(c.attempt, '[]'), next_attempt_at = c.next_attempt_at,
        held_until = c.held_until, acked_at = coalesce(d.acked_at, c.acked_at),
        holds = case when c.held_until is null or c.attempt is null then d.holds else coalesce(d.holds, 0) + 1 end,
        waiting_reply = c.waiting_reply, error = c.error
      from changes c
      where d.id = any(array[c.id]) and d.status = 'pending' and (d.acked_at is null or c.attempt is null)
      returning d.id, d.event_id, d.status, cardinality(d.burst) > 1 as carries)
    select * from changed where status = 'failed' or status = 'delivered' and carries`);
  // Only a failure or the end of a burst has more to write. Otherwise the commit need not wait for the answer.
  if (changes.every(({ isAlone }) => isAlone)) return;
  const [ended] = await changing;
  await refreshWebhookStatus(
    sql,
    ended.flatMap(({ status, event_id }) => (status === "failed" ? event_id : [])),
  );
  await syncMerged(sql, idsOf(ended.filter(({ carries }) => carries)));
}
