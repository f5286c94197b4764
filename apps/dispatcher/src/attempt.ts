import type { TurnRow } from "@switchboard/core/turns/rows";
import { overlappingSecrets } from "@switchboard/core/webhooks/secrets";
import { outgoingJson } from "@switchboard/shared/log/events";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope } from "@switchboard/shared/store/scope";
import type { Agent } from "undici";
import type { Delivery, Endpoint } from "./load.ts";
import { type Attempted, postEvent } from "./post.ts";

/** Posts a delivery once, signed with each secret that its endpoint has in use. */
export async function attemptDelivery(
  { sql, clock, vault, tempo }: Runtime,
  agent: Agent,
  delivery: Delivery,
  endpoint: Endpoint,
  turn: TurnRow | undefined,
  signal: AbortSignal,
): Promise<Attempted> {
  const body = await bodyOf(sql, delivery, turn);
  const now = clock.now();
  const post = {
    url: new URL(endpoint.url),
    body: outgoingJson({ body }, now),
    secrets: [vault.open(endpoint.secret), ...overlappingSecrets(vault, endpoint, now).map(({ secret }) => secret)],
    version: endpoint.api_version,
    delivery: delivery.id,
    headers: endpoint.ack_timeout_seconds ? { "service-ack-timeout": String(endpoint.ack_timeout_seconds) } : undefined,
    now,
    timeoutMs: tempo.webhookTimeoutMs,
  };
  return postEvent(agent, post, signal);
}

/** The event's JSON, with its burst and its turn. Made anew for each attempt, so it keeps no erased words. */
async function bodyOf(sql: Queryable, delivery: Delivery, turn: TurnRow | undefined): Promise<string> {
  if (!delivery.burst && !turn) return delivery.body;
  const event = JSON.parse(delivery.body);
  if (delivery.burst) event.data.burst = [...(await earlierMessages(sql, delivery, turn)), event.data.message];
  event.data.turn = turn?.id;
  return JSON.stringify(event);
}

/** A burst's other messages, after those that its turn carries over. One whose delivery was skipped stays out. */
async function earlierMessages(sql: Queryable, delivery: Delivery, turn: TurnRow | undefined) {
  const merged = delivery.burst?.slice(0, -1) ?? [];
  const carried = (turn?.messages.length ?? 0) - 1 > merged.length ? turn : undefined;
  if (merged.length === 0 && !carried) return [];
  const events = await sql<{ body: string }[]>`
    select body from events where ${inScope(sql, delivery)} and id = any(${merged}::text[] || array(
      select id from (
        select id from events where conversation_id = ${delivery.conversation_id} and type || '' = 'message.received'
          and id > ${carried?.after_event ?? "~"} and id < ${delivery.event_id}
        order by id desc limit ${(carried?.messages.length ?? 1) - 1}) e
      where not exists (
        select from webhook_deliveries where event_id = e.id and endpoint_id || '' = ${delivery.endpoint_id}
          and status || '' = 'failed' offset 0)))
    order by id`;
  return events.map(({ body }) => JSON.parse(body).data.message);
}
