import * as v from "valibot";
import { Content, ContentInput } from "./content.ts";
import { idSchema } from "./ids.ts";
import { BROADCASTS } from "./limits.ts";
import { Timestamp } from "./resources.ts";
import { sendFields } from "./send.ts";
import { ErrorObject } from "./service-error.ts";
import { fields, maybe } from "./validate.ts";

const Count = v.pipe(v.number(), v.integer());

/** Whom it names is judged for each entry alone, so that one bad address stops no other. */
const Entry = fields({ contact: maybe(v.string()), address: maybe(v.string()), content: maybe(ContentInput) });
export type BroadcastEntry = v.InferOutput<typeof Entry>;

const Entries = v.pipe(v.array(Entry), v.minLength(1), v.maxLength(BROADCASTS.recipients));
const isTooLong = (input: unknown) => Array.isArray(input) && input.length > BROADCASTS.recipients;

const { fallback, metadata, on_unknown, send_at, expires_at, author, author_name, then_control } = sendFields;

export const NewBroadcast = fields({
  sender: idSchema("snd"),
  // Counted before any entry is read.
  to: v.lazy((input) =>
    isTooLong(input) ? v.never(`must have at most ${BROADCASTS.recipients} items`) : Entries,
  ) as v.GenericSchema<v.InferInput<typeof Entries>, BroadcastEntry[]>,
  content: maybe(ContentInput),
  fallback,
  metadata,
  on_unknown,
  send_at,
  expires_at,
  author,
  author_name,
  then_control,
});
export type NewBroadcast = v.InferOutput<typeof NewBroadcast>;

export const Broadcast = v.strictObject({
  id: idSchema("bc"),
  sender: idSchema("snd"),
  status: v.picklist(["running", "completed", "cancelled"]),
  counts: v.strictObject({ waiting: Count, sent: Count, failed: Count, skipped: Count }),
  content: v.optional(Content),
  /** What the rest are waiting out. */
  held_by: v.optional(ErrorObject),
  send_at: v.optional(Timestamp),
  livemode: v.boolean(),
  created_at: Timestamp,
  ended_at: v.optional(Timestamp),
});
export type Broadcast = v.InferOutput<typeof Broadcast>;

export const BroadcastRecipient = v.strictObject({
  id: idSchema("rcp"),
  /** Its place in `to`, from 0. */
  index: Count,
  address: v.optional(v.string()),
  contact: v.optional(v.string()),
  status: v.picklist(["waiting", "sent", "failed", "skipped"]),
  message: v.optional(idSchema("msg")),
  error: v.optional(ErrorObject),
});
export type BroadcastRecipient = v.InferOutput<typeof BroadcastRecipient>;
