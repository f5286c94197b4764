import type { EventType } from "../contract/events.ts";
import { type Id, newId } from "../contract/ids.ts";
import { enqueue } from "../lanes/enqueue.ts";
import { webhookLane } from "../lanes/names.ts";
import { iso } from "../runtime/clock.ts";
import { type Queryable, rows } from "../store/database.ts";
import { type Scope, scopeKey, scopeOf } from "../store/scope.ts";
import type { Transaction } from "../store/transaction.ts";
import { uniqueBy } from "../util/collections.ts";

interface Endpoint extends Scope {
  id: Id<"we">;
  events: EventType[];
}

/** A delivery before its event has an id: lanes are locked before the log's head. */
interface PlannedDelivery extends Scope {
  id: Id<"dlv">;
  endpoint_id: Id<"we">;
  conversation_id: Id<"conv"> | undefined;
}

/** The enabled endpoints of some logs, by `scopeKey`. A log that has none is in it too. */
export type Subscribers = Map<string, Endpoint[]>;

export async function readSubscribers(sql: Queryable, of: Scope[]): Promise<Subscribers> {
  const scopes = uniqueBy(of, scopeKey).map(scopeOf);
  const subscribers: Subscribers = new Map(scopes.map((scope) => [scopeKey(scope), []]));
  if (scopes.length === 0) return subscribers;
  const endpoints = await sql<Endpoint[]>`
    select e.id, e.app_id, e.livemode, e.events
    from json_to_recordset(${rows(sql, scopes)}) s(app_id text, livemode boolean)
    join webhook_endpoints e on e.app_id = s.app_id and e.livemode = s.livemode
    where e.status = 'enabled'`;
  for (const endpoint of endpoints) subscribers.get(scopeKey(endpoint))?.push(endpoint);
  return subscribers;
}

export function planDeliveries(
  endpoints: Omit<Endpoint, "events">[],
  conversation: Id<"conv"> | undefined,
  now: number,
) {
  return endpoints.map(({ id, app_id, livemode }): PlannedDelivery => {
    return { id: newId("dlv", now), app_id, livemode, endpoint_id: id, conversation_id: conversation };
  });
}

export function queueDeliveries(tx: Transaction, deliveries: PlannedDelivery[]): void {
  enqueue(
    tx,
    deliveries.map(({ id, app_id, endpoint_id, conversation_id }) => ({
      lane: webhookLane(app_id, endpoint_id, conversation_id),
      item: id,
    })),
  );
}

export function insertDeliveries(
  { sql, now, send }: Transaction,
  deliveries: (PlannedDelivery & { event_id: Id<"evt">; burst?: Id<"evt">[] })[],
): void {
  if (deliveries.length === 0) return;
  send(sql`
    insert into webhook_deliveries (id, app_id, livemode, endpoint_id, event_id, burst, created_at)
    select d.*, ${iso(now)}::timestamptz from json_to_recordset(${rows(sql, deliveries)})
      d(id text, app_id text, livemode boolean, endpoint_id text, event_id text, burst text[])`);
}
