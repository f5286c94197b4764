import * as v from "valibot";
import { Format } from "./content.ts";
import { storable } from "./json.ts";
import { Metadata, sendFields } from "./send.ts";
import { validate } from "./validate.ts";

// A step of its own, so that the OpenAPI document shows the string that a query carries.
const readMetadata = (metadata: unknown) => storable(validate(v.object({ metadata: Metadata }), { metadata }).metadata);

/** A streamed message's options. A mistyped one is refused, since it may be the one that guards the send. */
export const StreamQuery = v.strictObject({
  format: v.optional(Format),
  fallback: v.optional(v.literal("auto")),
  reply_to: sendFields.reply_to,
  on_unknown: sendFields.on_unknown,
  if_latest: sendFields.if_latest,
  expires_at: sendFields.expires_at,
  author: sendFields.author,
  then_control: sendFields.then_control,
  metadata: v.optional(v.pipe(v.string(), v.parseJson(undefined, "must be a JSON object"), v.transform(readMetadata))),
});
