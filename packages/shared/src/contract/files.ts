import * as v from "valibot";
import { idSchema } from "./ids.ts";
import { Timestamp } from "./resources.ts";

export const MEGABYTE = 1024 * 1024;
export const MAX_FILE_BYTES = 100 * MEGABYTE;
export const ANONYMOUS_UPLOADS_PER_DAY = 20;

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
