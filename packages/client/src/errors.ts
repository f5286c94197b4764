import type { ErrorObject } from "./generated/types.ts";

/** The service refused. Switch on `type` and `channelCode`, never on `message`. */
export class SwitchboardError extends Error {
  override readonly name = "SwitchboardError";
  readonly type: ErrorObject["type"];
  readonly channelCode: string | undefined;
  readonly hint: string;
  readonly docUrl: string;
  readonly param: string | undefined;
  /** Seconds, on an error that clears by itself. */
  readonly retryAfter: number | undefined;
  readonly requestId: string;
  /** The HTTP status. An error from the stream has none. */
  readonly status: number | undefined;
  /** The error as the service wrote it. */
  readonly body: ErrorObject;
  /** Repeat the call under this key, and it cannot act twice. */
  idempotencyKey: string | undefined;

  constructor(body: ErrorObject, status?: number) {
    super(body.message);
    this.type = body.type;
    this.channelCode = body.channel_code;
    this.hint = body.hint;
    this.docUrl = body.doc_url;
    this.param = body.param;
    this.retryAfter = body.retry_after;
    this.requestId = body.request_id;
    this.status = status;
    this.body = body;
  }
}

/** No answer of the service's arrived, so the call may or may not have acted. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
  readonly reason: "network" | "timeout" | "bad_answer" | "closed";
  /** The status of a `bad_answer`, such as a proxy's 502. */
  readonly status: number | undefined;
  /** Seconds, from the `Retry-After` of a `bad_answer`. */
  readonly retryAfter: number | undefined;
  /** Repeat the call under this key, and it cannot act twice. */
  idempotencyKey: string | undefined;

  constructor(
    reason: ConnectionError["reason"],
    message: string,
    details: { cause?: unknown; status?: number; retryAfter?: number } = {},
  ) {
    super(message, details);
    this.reason = reason;
    this.status = details.status;
    this.retryAfter = details.retryAfter;
  }
}

/** A delivery that must not be trusted. */
export class WebhookError extends Error {
  override readonly name = "WebhookError";
  readonly reason: "malformed" | "mismatch" | "stale";

  constructor(reason: WebhookError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }
}
