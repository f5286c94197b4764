import * as v from "valibot";
import { Event } from "./events.ts";
import { idSchema } from "./ids.ts";
import { Message } from "./resources.ts";
import { sendFields, startFields } from "./send.ts";
import { ErrorObject } from "./service-error.ts";
import { maybe } from "./validate.ts";

export const Ref = v.union([v.pipe(v.string(), v.minLength(1), v.maxLength(255)), v.pipe(v.number(), v.finite())]);
const common = { ref: Ref, idempotency_key: maybe(v.string()), ...sendFields };

export const ClientFrame = v.variant("type", [
  v.strictObject({ type: v.literal("send"), conversation: idSchema("conv"), ...common }),
  v.strictObject({ type: v.literal("start"), ...startFields, ...common }),
  v.strictObject({ type: v.literal("ping"), ref: maybe(Ref) }),
]);
export type ClientFrame = v.InferOutput<typeof ClientFrame>;

export const ServerFrame = v.variant("type", [
  v.strictObject({ type: v.literal("event"), event: Event }),
  v.strictObject({ type: v.literal("ack"), ref: Ref, message: Message }),
  v.strictObject({ type: v.literal("error"), ref: v.optional(Ref), error: ErrorObject }),
  v.strictObject({ type: v.literal("reconnect") }),
  v.strictObject({ type: v.literal("pong"), ref: v.optional(Ref) }),
]);
