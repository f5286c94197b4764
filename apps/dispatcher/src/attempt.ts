import { MAX_JSON_BYTES } from "@switchboard/shared/contract/limits";
import { storableText } from "@switchboard/shared/contract/text";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import { outgoingJson } from "@switchboard/shared/log/events";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { callHttp } from "@switchboard/shared/util/http";
import type { Agent } from "undici";
import { PRIVATE_ADDRESS } from "./guarded-agent.ts";
import type { Delivery, Endpoint } from "./load.ts";
import { sign } from "./signature.ts";

const KEPT_RESPONSE_BYTES = 1024;

const FAILURES: Record<string, string> = {
  TIMEOUT: "timeout: no complete answer within 10 seconds",
  UND_ERR_CONNECT_TIMEOUT: "timeout: no connection within 10 seconds",
  ENOTFOUND: "dns: the host name does not resolve",
  EAI_AGAIN: "dns: the host name could not be looked up",
  ECONNREFUSED: "refused: nothing listens at this address",
  ECONNRESET: "reset: the connection broke before the answer was complete",
  UND_ERR_SOCKET: "reset: the connection closed before the answer was complete",
  ABORTED: "interrupted: the dispatcher was stopping",
  [PRIVATE_ADDRESS]: "private_address: the host is not on the public internet",
};

export interface Attempted {
  attempt: WebhookAttempt;
  /** The answer, if it was a complete 2xx. */
  accepted?: { body: Buffer; truncated: boolean };
}

/** Signs and posts a delivery once. */
export async function attemptDelivery(
  { clock, vault, tempo }: Runtime,
  agent: Agent,
  delivery: Delivery,
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<Attempted> {
  const now = clock.now();
  const body = outgoingJson(delivery, now);
  const rotating = (endpoint.previous_secret_until?.getTime() ?? 0) > now;
  const secrets = [endpoint.secret, ...(rotating && endpoint.previous_secret ? [endpoint.previous_secret] : [])];
  const headers = {
    "content-type": "application/json",
    "user-agent": "Switchboard",
    "service-signature": sign(body, secrets.map(vault.open), now),
    "service-version": endpoint.api_version,
    "service-delivery": delivery.id,
  };

  const started = performance.now();
  const answer = await callHttp(agent, {
    url: new URL(endpoint.url),
    headers,
    body,
    signal,
    timeoutMs: tempo.webhookTimeoutMs,
    maxBytes: MAX_JSON_BYTES,
  });
  const attempt: WebhookAttempt = {
    at: iso(now),
    status_code: answer.status,
    duration_ms: Math.round(performance.now() - started),
  };
  if (!answer.ok) return { attempt: { ...attempt, failure: FAILURES[answer.code] ?? `connection: ${answer.code}` } };

  attempt.response = storableText(answer.body.toString("utf8", 0, KEPT_RESPONSE_BYTES)) || undefined;
  const succeeded = answer.status >= 200 && answer.status < 300;
  return { attempt, accepted: succeeded ? answer : undefined };
}
