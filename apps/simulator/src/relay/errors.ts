import { RequestError } from "../http/request-error.ts";
import type { Failure } from "../phones/vendor.ts";

const KINDS: Record<number, { type: string; summary: string }> = {
  400: { type: "Validation Error", summary: "You've made a bad request! Please check your request params & body" },
  401: { type: "Authentication Error", summary: "You are not authorized to access this resource" },
  404: { type: "Database Error", summary: "The requested resource was not found" },
  504: { type: "Gateway Timeout", summary: "The request has timed out" },
};
const SERVER_ERROR = { type: "Server Error", summary: "The server has encountered an error" };

/** A refusal in the relay's own envelope. */
export class RelayError extends Error {
  readonly status: number;
  readonly envelope: object;

  constructor(status: number, message: string, details: { type?: string; summary?: string; data?: unknown } = {}) {
    super(message);
    const { type, summary, data } = { ...(KINDS[status] ?? SERVER_ERROR), ...details };
    this.status = status;
    this.envelope = { status, message: summary, error: { type, message }, data };
  }
}

export const badRequest = (message: string) => new RelayError(400, message);

export const iMessageError = (message: string, summary = "iMessage has encountered an error", data?: unknown) =>
  new RelayError(500, message, { type: "iMessage Error", summary, data });

export const sendError = (message: string, data?: unknown) => iMessageError(message, "Message Send Error", data);

/** What the relay says when it gives up on a row, or finds one with an error. */
export const SEND_FAILED = "Failed to send message! See attached message error code.";

/** Not a refusal: the send goes ahead, and its row gets this `error`. */
export class RowFailure extends Error {
  readonly code: number;

  constructor(code: number) {
    super(`The row gets the error ${code}.`);
    this.code = code;
  }
}

export function relayFailure({ status, description, retry_after, code }: Failure): Error {
  if (retry_after !== undefined) throw new RequestError(400, 'A relay has no "retry_after".');
  if (code !== undefined) {
    if (code === 0 || status !== undefined || description !== undefined) {
      throw new RequestError(400, 'On a line, "code" is above 0 and goes without "status" and "description".');
    }
    return new RowFailure(code);
  }
  return new RelayError(status ?? 500, description ?? (status === 401 ? "Unauthorized" : "Simulated failure"));
}
