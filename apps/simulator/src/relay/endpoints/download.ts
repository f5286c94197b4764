import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { SAMPLES } from "../../files/samples.ts";
import type { Call } from "../call.ts";
import { RelayError } from "../errors.ts";

export interface Download {
  type: string;
  size: number;
  bytes: Buffer | Readable;
}

/** The simulator has no codecs, so a sample stands in for what the relay would make. */
const CONVERSIONS = [
  { from: /^image\/(heic|heif|tiff)$/, type: "image/jpeg", bytes: SAMPLES.photo.bytes },
  { from: /^audio\/x-caf$/, type: "audio/mp3", bytes: SAMPLES.audio.bytes },
];

export function download({ mac, guid, fields }: Call): Download {
  const attachment = mac.rows
    .all()
    .flatMap((row) => row.attachments ?? [])
    .find((each) => each.guid === guid);
  if (!attachment) {
    // The relay first asks Messages to fetch it, which fails.
    const isForced = mac.line.private_api && fields.force !== "false";
    throw new RelayError(isForced ? 500 : 404, "Attachment does not exist!");
  }
  const { fileId, mimeType, totalBytes, onDiskAtMs } = attachment;
  if (!mac.hasPassed(onDiskAtMs) || !mac.world.files.has(fileId)) {
    throw new RelayError(500, "Attachment does not exist in disk!");
  }
  const converted = fields.original === "true" ? undefined : CONVERSIONS.find(({ from }) => from.test(mimeType ?? ""));
  if (converted) return { ...converted, size: converted.bytes.length };
  const type = /^[\w.+-]+\/[\w.+-]+$/.exec(mimeType ?? "")?.[0] ?? "application/octet-stream";
  return { type, size: totalBytes, bytes: createReadStream(mac.world.store.path(fileId)) };
}
