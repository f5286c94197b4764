import * as v from "valibot";
import { idSchema } from "./ids.ts";

export const MEGABYTE = 1024 * 1024;
export const MAX_FILE_BYTES = 100 * MEGABYTE;
export const ANONYMOUS_UPLOADS_PER_DAY = 20;

// Not the one in resources.ts: that module imports the content types, which may import this one.
const Timestamp = v.pipe(v.string(), v.isoTimestamp());

export const StoredFile = v.strictObject({
  id: idSchema("file"),
  mime_type: v.string(),
  size_bytes: v.pipe(v.number(), v.integer()),
  url: v.string(),
  filename: v.optional(v.string()),
  livemode: v.boolean(),
  created_at: Timestamp,
  expires_at: Timestamp,
});
export type StoredFile = v.InferOutput<typeof StoredFile>;
