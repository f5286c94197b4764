import { outgoingJson } from "@switchboard/core/log/events";
import { bodyToPost } from "@switchboard/core/turns/held-deliveries";
import type { TurnRow } from "@switchboard/core/turns/rows";
import type { Delivery, Endpoint } from "@switchboard/core/webhooks/attempts";
import { overlappingSecrets } from "@switchboard/core/webhooks/endpoints";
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
  const body = await bodyToPost(sql, delivery, turn);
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
  const attempted = await postEvent(agent, post, signal);
  attempted.attempt.url = endpoint.url;
  return attempted;
}
