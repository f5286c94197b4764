import * as v from "valibot";
import { EventType } from "./events.ts";
import { idSchema } from "./ids.ts";
import { Timestamp } from "./resources.ts";
import { ErrorObject } from "./service-error.ts";

export const WebhookEndpoint = v.strictObject({
  id: idSchema("we"),
  url: v.string(),
  events: v.array(EventType),
  description: v.optional(v.string()),
  status: v.picklist(["enabled", "disabled"]),
  ack_timeout_seconds: v.optional(v.number()),
  merge_window_ms: v.optional(v.number()),
  livemode: v.boolean(),
  created_at: Timestamp,
});
export type WebhookEndpoint = v.InferOutput<typeof WebhookEndpoint>;

export const WebhookAttempt = v.strictObject({
  at: Timestamp,
  url: v.optional(v.string()),
  status_code: v.optional(v.number()),
  duration_ms: v.number(),
  response: v.optional(v.string()),
  failure: v.optional(v.string()),
});
export type WebhookAttempt = v.InferOutput<typeof WebhookAttempt>;

export const WebhookDelivery = v.strictObject({
  id: idSchema("dlv"),
  event: idSchema("evt"),
  webhook_endpoint: idSchema("we"),
  status: v.picklist(["pending", "delivered", "failed"]),
  attempts: v.array(WebhookAttempt),
  next_attempt_at: v.optional(Timestamp),
  held_until: v.optional(Timestamp),
  acked_at: v.optional(Timestamp),
  skipped_at: v.optional(Timestamp),
  turn: v.optional(idSchema("turn")),
  merged_into: v.optional(idSchema("dlv")),
  error: v.optional(ErrorObject),
  created_at: Timestamp,
});
export type WebhookDelivery = v.InferOutput<typeof WebhookDelivery>;
