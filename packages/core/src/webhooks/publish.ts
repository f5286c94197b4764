import type { EventType } from "@switchboard/shared/contract/events";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeKey, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { uniqueBy } from "@switchboard/shared/util/collections";
import { enqueue } from "../lanes/enqueue.ts";
import { webhookLane } from "../lanes/names.ts";
import { appendToLog, type EventDraft } from "../log/append.ts";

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

/**
 * Logs events and queues their webhook deliveries. Call it once, last in a transaction, since it locks the logs' heads.
 * A caller that has read the logs' subscribers along with something else saves a round trip by passing them.
 */
export async function publish(tx: Transaction, drafts: EventDraft[], known?: Subscribers): Promise<void> {
  if (drafts.length === 0) return;
  const scopes = drafts.map(({ scope }) => scope);
  const isKnown = known && scopes.every((scope) => known.has(scopeKey(scope)));
  const endpoints = isKnown ? known : await readSubscribers(tx.sql, scopes);
  const planned = drafts.map((draft) => {
    const listening = endpoints.get(scopeKey(draft.scope))?.filter(({ events }) => events.includes(draft.type));
    return planDeliveries(listening ?? [], draft.conversation?.id, tx.now);
  });
  queueDeliveries(tx, planned.flat());
  const events = await appendToLog(tx, drafts);
  insertDeliveries(
    tx,
    events.flatMap(({ id }, index) => planned[index]?.map((plan) => Object.assign(plan, { event_id: id })) ?? []),
  );
}
