import { type Id, newId } from "@switchboard/shared/contract/ids";
import { rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { enqueue, insertItemsFrom, insertLanesFrom, wake } from "../lanes/enqueue.ts";
import { type Lane, webhookLane } from "../lanes/names.ts";
import { type Appended, type EventDraft, prepareAppend } from "../log/append.ts";
import type { DeliveryRow } from "./deliveries.ts";

/**
 * Logs events, and queues a delivery of each to the endpoints that take it. It is one statement, which travels with the commit.
 * Call it last in a transaction, since it locks the logs' heads.
 */
export function publish(tx: Transaction, drafts: EventDraft[]): void {
  if (drafts.length === 0) return;
  const { sql, now, runtime } = tx;
  const append = prepareAppend(tx, drafts);
  const lanes = sql`(select distinct lane as name, 'webhook', app_id, endpoint_id, null, null from planned) l`;
  // A delivery's id is its event's, with the endpoint's number in place of the last two random digits.
  const published = tx.send(sql<[{ events: Appended[]; lanes: Lane[] | null }]>`
    with drafts as materialized (${append.drafts}),
    planned as materialized (
      select d.nth, d.app_id, d.livemode, e.id as endpoint_id, e.number, coalesce(d.conversation_id, '') || '/' || e.id as lane
      from drafts d, lateral (
        select id, row_number() over (order by id) as number from webhook_endpoints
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
        select lane as name, 'webhook' as kind, app_id, endpoint_id as target, min(id) as first from deliveries
        where lane = any(array(select name from new_lanes)) group by 1, 3, 4 order by min(nth)) lane) as lanes`);
  tx.afterCommit(async () => {
    const [[{ events, lanes }]] = await published;
    // A lane that was there already has a worker, a wake-up or a due time.
    await Promise.all([wake(runtime, lanes ?? []), append.announce(events)]);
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
