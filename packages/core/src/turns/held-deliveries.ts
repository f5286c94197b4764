import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Message } from "@switchboard/shared/contract/resources";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { scrubEvent } from "../log/events.ts";
import { findEvent } from "../log/queries.ts";
import { readMessages } from "../messages/messages.ts";
import { idsOf } from "../retention/hooks.ts";
import type { Delivery } from "../webhooks/attempts.ts";
import { detachTurn, getDelivery } from "../webhooks/deliveries.ts";
import { holdingEndpoints } from "../webhooks/endpoints.ts";
import { redeliver } from "../webhooks/publish.ts";
import { holds, withLease } from "./lease.ts";
import { findTurn, type TurnRow } from "./rows.ts";
import type { ConversationRef } from "./store.ts";

type Posted = Scope & Pick<Delivery, "endpoint_id" | "event_id" | "conversation_id" | "burst" | "body" | "needs_turn">;

/** The event's JSON, with its burst and its turn. Made anew for each attempt, so it keeps no erased words. */
export async function bodyToPost(sql: Queryable, delivery: Posted, turn: TurnRow | undefined): Promise<string> {
  if (!delivery.burst && !turn) return delivery.body;
  const event = JSON.parse(delivery.body);
  const messages: Message[] = [
    ...(delivery.burst ? await earlierMessages(sql, delivery, turn) : []),
    event.data.message,
  ];
  // They may have been edited since they were logged.
  for (const { id, content, edited_at } of await readMessages(sql, delivery.needs_turn ? idsOf(messages) : []))
    if (edited_at) Object.assign(messages.find((it) => it.id === id) ?? {}, { content, edited_at });
  if (delivery.burst) event.data.burst = messages;
  event.data.turn = turn?.id;
  return JSON.stringify(event);
}

/** What a delivery's endpoint was sent. One that was merged into a burst went in that burst's last. */
export async function readPostedBody(sql: Queryable, scope: Scope, id: string): Promise<string> {
  const delivery = await getDelivery(sql, scope, id);
  if (delivery.merged_into) return readPostedBody(sql, scope, delivery.merged_into);
  const event = await findEvent(sql, scope, delivery.event_id);
  if (!event) throw errors.notFound("event");
  if (event.erased) return scrubEvent(event.body);
  const turn = delivery.turn_id ? await findTurn(sql, scope, delivery.turn_id) : undefined;
  return bodyToPost(sql, { ...event, ...delivery, burst: delivery.burst ?? null }, turn);
}

/** A burst's other messages, after those that its turn carries over. One whose delivery was skipped stays out. */
async function earlierMessages(sql: Queryable, delivery: Posted, turn: TurnRow | undefined) {
  const merged = delivery.burst?.slice(0, -1) ?? [];
  const carried = (turn?.messages.length ?? 0) - 1 > merged.length ? turn : undefined;
  if (merged.length === 0 && !carried) return [];
  const events = await sql<{ body: string }[]>`
    select body from (
      select unnest(${merged}::text[]) as id union
      select id from last_received(${delivery.conversation_id}, ${carried?.writer ?? ""}, ${carried?.after_event ?? "~"},
        ${delivery.event_id}, ${carried?.messages.length ?? 0}) e
      where id <> ${delivery.event_id} and not exists (
        select from webhook_deliveries where by_key(event_id, e.id)
          and as_filter(endpoint_id = ${delivery.endpoint_id} and status = 'failed'))) wanted,
      lateral (select id, body from events where ${inScope(sql, delivery)} and id = wanted.id limit 1) event
    order by event.id`;
  return events.map(({ body }) => JSON.parse(body).data.message);
}

/** Frees a delivery's turn for others, if it is still held: the endpoint did not take it, or it was skipped. */
export async function abandonTurn(tx: Transaction, delivery: Scope & { id: Id<"dlv"> }, turn: Id<"turn">) {
  await withLease(tx, scopeOf(delivery), turn, (lease) => {
    if (!holds(lease)) return;
    lease.state.release(lease.turn);
    tx.send(detachTurn(tx.sql, delivery.id, turn));
  });
}

/** Delivers an event once more to the endpoints that hold turns, so that they get a turn for what is unanswered. */
export async function deliverTurnAgain(tx: Transaction, conversation: ConversationRef, event: Id<"evt">) {
  const endpoints = await holdingEndpoints(tx.sql, conversation);
  const wanted = endpoints.map(({ id, merges }) => ({
    endpoint_id: id,
    event_id: event,
    burst: merges ? [event] : undefined,
    needs_turn: true,
  }));
  redeliver(tx, conversation, conversation.id, wanted);
}
