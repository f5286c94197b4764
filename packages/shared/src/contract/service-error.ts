import * as v from "valibot";
import { type Id, idSchema } from "./ids.ts";

export const ERROR_STATUS = {
  invalid_request: 400,
  authentication: 401,
  permission: 403,
  not_found: 404,
  idempotency_conflict: 409,
  outside_window: 409,
  unsupported_content: 422,
  file_blocked: 422,
  new_contact_limit: 429,
  sender_throttled: 429,
  rate_limited: 429,
  not_implemented: 501,
  channel_error: 502,
  api_error: 500,
} as const;
export type ErrorType = keyof typeof ERROR_STATUS;

export const ErrorObject = v.strictObject({
  type: v.picklist(Object.keys(ERROR_STATUS) as ErrorType[]),
  message: v.string(),
  hint: v.string(),
  doc_url: v.string(),
  param: v.optional(v.string()),
  retry_after: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
  conversation: v.optional(idSchema("conv")),
  sender: v.optional(idSchema("snd")),
  channel_code: v.optional(v.string()),
  request_id: v.string(),
});
export type ErrorObject = v.InferOutput<typeof ErrorObject>;

/** An error before it meets a request. Plain data, so it can cross from one process to another. */
export type Refusal = Omit<ErrorObject, "doc_url" | "request_id">;

export class ServiceError extends Error {
  override readonly name = "ServiceError";
  readonly refusal: Refusal;

  constructor(refusal: Refusal) {
    super(refusal.message);
    this.refusal = refusal;
  }
}

export function statusOf(refusal: Refusal): number {
  return refusal.type === "api_error" && refusal.retry_after ? 503 : ERROR_STATUS[refusal.type];
}

/** Whether the same request may get another answer later. Such answers are never kept. */
export function isPassing(refusal: Refusal): boolean {
  return [429, 500, 502, 503].includes(statusOf(refusal));
}

export function toErrorObject(refusal: Refusal, baseUrl: string, requestId: Id<"req">): ErrorObject {
  return { ...refusal, doc_url: `${baseUrl}/docs/errors/${refusal.type}`, request_id: requestId };
}
