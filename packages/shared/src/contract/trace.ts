import * as v from "valibot";
import { idSchema } from "./ids.ts";
import { Timestamp } from "./resources.ts";

const VERDICTS = [
  "answered",
  "no_inbound",
  "nobody_listening",
  "webhook_failing",
  "agent_silent",
  "reply_invalid",
  "refused",
  "queued",
  "channel_failed",
  "human_in_control",
  "turn_failed",
  "not_addressed",
  "privacy_mode",
  "removed_from_group",
] as const;

export const TraceStep = v.strictObject({
  at: Timestamp,
  type: v.picklist(["inbound", "webhook_attempt", "turn", "refusal", "outbound", "channel_answer"]),
  ok: v.boolean(),
  summary: v.string(),
  /** The error's `channel_code`, or else its `type`. */
  code: v.optional(v.string()),
  message: v.optional(idSchema("msg")),
  turn: v.optional(idSchema("turn")),
  webhook_delivery: v.optional(idSchema("dlv")),
  webhook_endpoint: v.optional(idSchema("we")),
});
export type TraceStep = v.InferOutput<typeof TraceStep>;

export const Trace = v.strictObject({
  verdict: v.strictObject({ code: v.picklist(VERDICTS), hint: v.string() }),
  steps: v.array(TraceStep),
});
export type Trace = v.InferOutput<typeof Trace>;
export type Verdict = Trace["verdict"];
