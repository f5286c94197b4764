import { type Id, newId } from "@switchboard/shared/contract/ids";
import { rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { enqueue, insertItemsFrom, insertLanesFrom, wake } from "../lanes/enqueue.ts";
import { type Lane, webhookLane } from "../lanes/names.ts";
import { reservationEnd, type WakeUp } from "../lanes/reservations.ts";
import { type Appended, type EventDraft, prepareAppend } from "../log/append.ts";
import { addToTail } from "../log/tail.ts";
import { type Parcel, selectEndpoints } from "./attempts.ts";
import type { DeliveryRow } from "./deliveries.ts";

/** A larger batch shares its claim and its load among many, and its events would only make the wake-ups heavy. */
const MAX_CARRIED_CHARACTERS = 32 * 1024;

/** A lane that the statement made, with its first delivery's event by its place among the drafts. */
interface NewLane extends Lane {
  first: Id<"dlv">;
  position: string;
  nth: number;
  /** Given if the lane is reserved. */
  endpoint: Parcel["endpoint"] | null;
}

/**
 * Logs events, and queues a delivery of each to the endpoints that take it. It is one statement, which travels with the commit.
 * Call it last in a transaction, since it locks the logs' heads.
 */
export function publish(tx: Transaction, drafts: EventDraft[]): void {
  if (drafts.length === 0) return;
  const { sql, now, runtime } = tx;
  const append = prepareAppend(tx, drafts);
  const at = Date.now();
  const lanes = sql`(
    select lane as name, 'webhook', app_id, endpoint_id, null, case when reserves then gen_random_uuid()::text end,
      ${reservationEnd(sql, runtime)}
    from planned group by lane, app_id, endpoint_id, reserves) l`;
  // A delivery's id is its event's, with the endpoint's number in place of the last two random digits.
  const published = tx.send(sql<[{ events: Appended[]; lanes: NewLane[] | null }]>`
    with drafts as materialized (${append.drafts}),
    planned as materialized (
      select d.nth, d.app_id, d.livemode, e.id as endpoint_id, e.number, coalesce(d.conversation_id, '') || '/' || e.id as lane,
        e.is_plain and ${append.characters <= MAX_CARRIED_CHARACTERS} as reserves
      from drafts d, lateral (
        select id, row_number() over (order by id) as number,
          coalesce(ack_timeout_seconds, 0) = 0 and coalesce(merge_window_ms, 0) = 0 as is_plain
        from webhook_endpoints
        where app_id = d.app_id and livemode = d.livemode and status = 'enabled' and d.type = any(events)) e),
    new_lanes as (${insertLanesFrom(tx, lanes)}),
    ${append.steps(sql`(select count(*) from new_lanes) >= 0`)},
    ids as materialized (select array_agg(id order by nth) as ids from appended),
    deliveries as materialized (
      select p.*, ids[nth] as event_id, 'dlv_' || substr(ids[nth], 5, 24) || upper(lpad(to_hex(number), 2, '0')) as id
      from planned p, ids),
    stored as (
      insert into webhook_deliveries (id, app_id, livemode, endpoint_id, event_id, created_at)
      select id, app_id, livemode, endpoint_id, event_id, ${iso(now)}::timestamptz from deliveries),
    queued as (${insertItemsFrom(sql, sql`select lane, to_json(id) from deliveries order by nth`)})
    select (select json_agg(json_build_object('id', id, 'seq', seq, 'with_staff', with_staff) order by nth) from appended) as events,
      (select json_agg(lane) from (
        select lane as name, 'webhook' as kind, app_id, endpoint_id as target, min(id) as first, min(nth) as nth,
          (select token from new_lanes where name = d.lane and reserves) as reservation,
          (select min(position)::text from queued q where q.lane = d.lane and reserves) as position,
          (select to_json(e) from (${selectEndpoints(sql)} where w.id = endpoint_id and reserves) e) as endpoint
        from deliveries d where lane = any(array(select name from new_lanes))
        group by lane, app_id, endpoint_id, reserves order by nth) lane) as lanes`);
  tx.afterCommit(async () => {
    const [[{ events, lanes }]] = await published;
    const stored = append.stored(events);
    // A lane that was there already has a worker, a wake-up or a due time.
    const wakeUps = (lanes ?? []).map(({ position, nth, endpoint, ...lane }): WakeUp<Parcel> => {
      const event = stored[nth - 1];
      if (!endpoint || !event) return lane;
      return Object.assign(lane, {
        carries: { position, at, parcel: { id: lane.first, since: now, event, endpoint } },
      });
    });
    await Promise.all([wake(runtime, wakeUps), addToTail(runtime, stored)]);
  });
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

type Redelivery = Pick<DeliveryRow, "endpoint_id" | "event_id" | "burst">;
