import { open, readFile } from "node:fs/promises";
import { inspect } from "../files/inspect.ts";
import { GraphError } from "./errors.ts";

const KB = 1024;
const MB = 1024 * KB;
const OFFICE = "application/vnd.openxmlformats-officedocument";

export const MEDIA = {
  image: { maxBytes: 5 * MB, types: ["image/jpeg", "image/png"] },
  video: { maxBytes: 16 * MB, types: ["video/mp4", "video/3gpp"] },
  audio: { maxBytes: 16 * MB, types: ["audio/aac", "audio/amr", "audio/mpeg", "audio/mp4", "audio/ogg"] },
  sticker: { maxBytes: 100 * KB, types: ["image/webp"] },
  document: {
    maxBytes: 100 * MB,
    types: [
      "application/pdf",
      "text/plain",
      "application/msword",
      "application/vnd.ms-excel",
      "application/vnd.ms-powerpoint",
      `${OFFICE}.wordprocessingml.document`,
      `${OFFICE}.spreadsheetml.sheet`,
      `${OFFICE}.presentationml.presentation`,
    ],
  },
};
const MAX_ANIMATED_STICKER_BYTES = 500 * KB;

export type MediaType = keyof typeof MEDIA;

export const bareType = (mimeType: string) => mimeType.replace(/;.*/, "").trim().toLowerCase();

/** Refuses an upload of a type that WhatsApp does not take, or too large for its type. */
export async function checkUpload(path: string, mimeType: string, size: number): Promise<void> {
  const rule = Object.values(MEDIA).find(({ types }) => types.includes(mimeType));
  if (!rule)
    throw new GraphError(100, `Param file must be of a supported type. Received a file of type '${mimeType}'.`);
  const maxBytes = rule === MEDIA.sticker && (await isAnimated(path)) ? MAX_ANIMATED_STICKER_BYTES : rule.maxBytes;
  if (size === 0 || size > maxBytes)
    throw new GraphError(131053, `A file of type ${mimeType} must have 1 to ${maxBytes} bytes.`);
}

/** Whether an upload can go as this type of message. Meta finds out only after it has answered the send. */
export async function suits(type: MediaType, path: string, mimeType: string, isVoice: boolean): Promise<boolean> {
  if (type === "document") return true;
  if (!MEDIA[type].types.includes(mimeType)) return false;
  const found = await inspect(path);
  if (isVoice || mimeType === "audio/ogg") return mimeType === "audio/ogg" && isMonoOpus(await readFile(path));
  if (type === "video") return (await readFile(path)).includes("avcC");
  return type === "image" || type === "sticker" ? found.mime_type === mimeType : found.format !== undefined;
}

function isMonoOpus(bytes: Buffer): boolean {
  const header = bytes.indexOf("OpusHead");
  return header > 0 && bytes[header + 9] === 1;
}

/** The animation flag of a WebP's extended header. */
async function isAnimated(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(21), 0, 21, 0).finally(() => file.close());
  return buffer.toString("latin1", 12, 16) === "VP8X" && (buffer.readUInt8(20) & 2) !== 0;
}
