import * as v from "valibot";
import { idSchema } from "./ids.ts";
import { MAX_WAIT_SECONDS } from "./limits.ts";
import { Contact, Conversation, Message, Timestamp } from "./resources.ts";
import { replyFields } from "./send.ts";
import { fields, maybe, wholeNumber } from "./validate.ts";

export const TurnMessage = v.strictObject({ ...Message.entries, text: v.string(), from_name: v.optional(v.string()) });
export type TurnMessage = v.InferOutput<typeof TurnMessage>;

export const Turn = v.strictObject({
  id: idSchema("turn"),
  status: v.picklist(["open", "answered", "superseded", "taken_over", "released", "expired", "failed"]),
  reason: v.picklist(["message", "handed_back", "started"]),
  conversation: Conversation,
  contact: Contact,
  /** In a group: the writer whose turn it is. */
  from: v.optional(Contact),
  messages: v.array(TurnMessage),
  text: v.string(),
  history: v.array(TurnMessage),
  sent: v.array(TurnMessage),
  attempt: v.pipe(v.number(), v.integer()),
  answer: v.optional(v.array(TurnMessage)),
  error: v.optional(v.string()),
  created_at: Timestamp,
  expires_at: Timestamp,
});
export type Turn = v.InferOutput<typeof Turn>;

const LeaseSeconds = wholeNumber(1, 900);

export const Claim = fields({
  wait: maybe(wholeNumber(0, MAX_WAIT_SECONDS)),
  limit: maybe(wholeNumber(1, 100)),
  lease_seconds: maybe(LeaseSeconds),
  merge_window_ms: maybe(wholeNumber(0, 60_000)),
  history: maybe(wholeNumber(0, 100)),
  history_of: maybe(v.picklist(["conversation", "person"])),
  on_start: maybe(v.boolean()),
});

/** The body of a turn's answer, and of a held delivery's ack. */
export const TurnAnswer = fields({ ...replyFields, reply: maybe(replyFields.reply) });

export const Extension = fields({ lease_seconds: maybe(LeaseSeconds) });

export const Release = fields({ delay_seconds: maybe(wholeNumber(0, 86_400)), error: maybe(v.string()) });
