import { outgoingJson } from "@switchboard/core/log/events";
import { earlierMessages } from "@switchboard/core/turns/held-deliveries";
import type { TurnRow } from "@switchboard/core/turns/rows";
import type { Delivery, Endpoint } from "@switchboard/core/webhooks/attempts";
import { overlappingSecrets } from "@switchboard/core/webhooks/endpoints";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Agent } from "undici";
import { type Attempted, postEvent } from "./post.ts";

/** Posts a delivery once, signed with each secret that its endpoint has in use. */
export async function attemptDelivery(
  { sql, clock, vault, timing }: Runtime,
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
    timeoutMs: timing.webhookTimeoutMs,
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
