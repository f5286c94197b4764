import { MAX_JSON_BYTES } from "@switchboard/shared/contract/limits";
import { storableText } from "@switchboard/shared/contract/text";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import { iso } from "@switchboard/shared/runtime/clock";
import { callHttp } from "@switchboard/shared/util/http";
import type { Agent } from "undici";
import { PRIVATE_ADDRESS } from "./guarded-agent.ts";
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

interface Post {
  url: URL;
  body: string;
  secrets: string[];
  version: string;
  delivery: string;
  headers?: Record<string, string>;
  now: number;
  timeoutMs: number;
}

/** Signs and posts an event once. `switchboard listen` calls this too, so a handler works behind either. */
export async function postEvent(agent: Agent, post: Post, signal: AbortSignal): Promise<Attempted> {
  const { body, now } = post;
  const headers = {
    "content-type": "application/json",
    "user-agent": "Switchboard",
    "service-signature": sign(body, post.secrets, now),
    "service-version": post.version,
    "service-delivery": post.delivery,
    ...post.headers,
  };

  const started = performance.now();
  const answer = await callHttp(agent, {
    url: post.url,
    headers,
    body,
    signal,
    timeoutMs: post.timeoutMs,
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
