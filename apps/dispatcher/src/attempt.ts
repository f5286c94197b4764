import { outgoingJson } from "@switchboard/shared/log/events";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Agent } from "undici";
import { bodyWithBurst } from "./bursts.ts";
import type { Delivery, Endpoint } from "./load.ts";
import { type Attempted, postEvent } from "./post.ts";

/** Posts a delivery once, signed with each secret that its endpoint has in use. */
export async function attemptDelivery(
  { sql, clock, vault, tempo }: Runtime,
  agent: Agent,
  delivery: Delivery,
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<Attempted> {
  const body = await bodyWithBurst(sql, delivery);
  const now = clock.now();
  const rotating = (endpoint.previous_secret_until?.getTime() ?? 0) > now;
  const secrets = [endpoint.secret, ...(rotating && endpoint.previous_secret ? [endpoint.previous_secret] : [])];
  const post = {
    url: new URL(endpoint.url),
    body: outgoingJson({ body }, now),
    secrets: secrets.map(vault.open),
    version: endpoint.api_version,
    delivery: delivery.id,
    now,
    timeoutMs: tempo.webhookTimeoutMs,
  };
  return postEvent(agent, post, signal);
}
