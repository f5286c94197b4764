import * as v from "valibot";
import { Format } from "./content.ts";
import { idSchema } from "./ids.ts";
import { storable } from "./json.ts";
import { Metadata, sendFields } from "./send.ts";
import { maybe, validate } from "./validate.ts";

// A step of its own, so that the OpenAPI document shows the string that a query carries.
const readMetadata = (metadata: unknown) => storable(validate(v.object({ metadata: Metadata }), { metadata }).metadata);

const Flag = v.pipe(
  v.picklist(["true", "false"]),
  v.transform((flag) => flag === "true"),
  v.metadata({ type: "boolean", enum: undefined }),
);

/** A streamed message's options. A mistyped one is refused, since it may be the one that guards the send. */
export const StreamQuery = v.strictObject({
  format: v.optional(Format),
  fallback: v.optional(v.literal("auto")),
  reply_to: sendFields.reply_to,
  on_unknown: sendFields.on_unknown,
  if_latest: maybe(v.union([idSchema("msg"), Flag], "must be a message's id or, with `turn`, true or false")),
  turn: sendFields.turn,
  ends_turn: v.optional(Flag),
  expires_at: sendFields.expires_at,
  author: sendFields.author,
  then_control: sendFields.then_control,
  metadata: v.optional(v.pipe(v.string(), v.parseJson(undefined, "must be a JSON object"), v.transform(readMetadata))),
});
