import * as v from "valibot";
import { escapeCredentials } from "./credential-url.ts";
import { wholeNumber } from "./fields.ts";

function address(pattern: RegExp, message: string, prepare = (text: string) => text) {
  const isValid = (text: string) => pattern.test(text) && URL.canParse(text) && !/%(?![\da-f]{2})/i.test(text);
  return v.optional(v.pipe(v.string(), v.transform(prepare), v.check(isValid, message)));
}

/** The environment variables about files. No message repeats a value, which may hold a secret. */
export const fileVariables = {
  FILE_RETENTION_DAYS: v.optional(wholeNumber(1, 36_500), "30"),
  S3_URL: address(
    /^https?:\/\/[^:/?#\s]+:[^/?#\s]+@[^#\s]+$/i,
    "a URL like https://KEY:SECRET@s3.example.com/bucket?region=eu-west-1, with any / in the secret written as %2F",
    escapeCredentials,
  ),
  CLAMAV_URL: address(
    /^(tcp:\/\/[^/\s]+\/?|unix:\/\/\/.+)$/,
    "an address like tcp://127.0.0.1:3310 or unix:///run/clamav/clamd.ctl",
  ),
  DOCUMENT_UPLOADS: v.optional(v.picklist(["scanned", "unscanned"], "scanned or unscanned"), "scanned"),
  TRANSCRIPTION_URL: address(/^https?:\/\/\S+$/i, "an http(s) address like https://api.openai.com/v1"),
  TRANSCRIPTION_KEY: v.optional(v.pipe(v.string(), v.regex(/^[!-~]+$/, "a key without spaces or line breaks"))),
  TRANSCRIPTION_MODEL: v.optional(v.string(), "gpt-transcribe"),
  TRANSCRIPTION_TIMEOUT_SECONDS: v.optional(wholeNumber(1, 300), "30"),
};

export function fileSettings(env: v.InferOutput<v.ObjectSchema<typeof fileVariables, undefined>>) {
  return {
    fileRetentionDays: env.FILE_RETENTION_DAYS,
    s3Url: env.S3_URL,
    clamavUrl: env.CLAMAV_URL,
    documentUploads: env.DOCUMENT_UPLOADS,
    transcriptionUrl: env.TRANSCRIPTION_URL,
    transcriptionKey: env.TRANSCRIPTION_KEY,
    transcriptionModel: env.TRANSCRIPTION_MODEL,
    transcriptionTimeoutMs: env.TRANSCRIPTION_TIMEOUT_SECONDS * 1000,
  };
}
