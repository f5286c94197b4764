import { type Inspection, inspect } from "../../files/inspect.ts";
import type { FileKind } from "../../files/samples.ts";
import type { Upload } from "../../files/store.ts";
import { badRequest, notSimulated } from "../../http/bot-api-errors.ts";
import type { ChatFile } from "../../world/model.ts";
import type { Call, Method } from "../call.ts";
import { sendToChat } from "../sending.ts";
import { readCaption } from "../texts.ts";

const MAX_PHOTO_BYTES = 10 * 2 ** 20;
const MAX_PHOTO_SIDES = 10_000;
const MAX_PHOTO_RATIO = 20;

/** A file in another format is not refused: it arrives as a document. */
const FORMATS: Partial<Record<FileKind, string[]>> = {
  video: ["mp4", "m4v"],
  animation: ["gif", "mp4"],
  audio: ["mp3", "m4a"],
  voice: ["opus", "mp3", "m4a"],
  sticker: ["webp", "webm", "gz"],
};

/** The method that sends this kind of file, whose parameter has the kind's name. */
export function sendFile(kind: FileKind): Method {
  return async (call) => {
    const upload = call.params.upload(kind);
    const file = upload ? await uploadedFile(call, kind, upload) : knownFile(call, kind);
    return sendToChat(call, { file, ...(kind === "sticker" ? {} : readCaption(call.params)) });
  };
}

async function uploadedFile({ world, params }: Call, kind: FileKind, upload: Upload): Promise<ChatFile> {
  if (upload.size === 0) throw badRequest("file must be non-empty");
  const found = await inspect(world.store.path(upload.id));
  if (kind === "photo") checkPhoto(upload.size, found);
  const declared = (name: string) => params.integer(name, 0, 0) || undefined;
  return {
    id: upload.id,
    kind: FORMATS[kind]?.includes(found.format ?? "") === false ? "document" : kind,
    mime_type: found.mime_type ?? upload.declaredType ?? "application/octet-stream",
    filename: upload.filename || undefined,
    size: upload.size,
    ...(found.dimensions ?? { width: declared("width"), height: declared("height") }),
    duration: declared("duration"),
    emoji: params.string("emoji") || undefined,
  };
}

function checkPhoto(size: number, { dimensions }: Inspection): void {
  if (size > MAX_PHOTO_BYTES) {
    throw badRequest(`file of size ${size} bytes is too big for a photo; the maximum size is ${MAX_PHOTO_BYTES} bytes`);
  }
  if (!dimensions) throw badRequest("IMAGE_PROCESS_FAILED");
  const { width, height } = dimensions;
  const ratio = Math.max(width, height) / Math.min(width, height);
  if (width + height > MAX_PHOTO_SIDES || !(ratio <= MAX_PHOTO_RATIO)) throw badRequest("PHOTO_INVALID_DIMENSIONS");
}

function knownFile({ world, bot, params }: Call, kind: FileKind): ChatFile {
  const id = params.string(kind);
  if (id === "" || id.startsWith("attach://")) throw badRequest(`there is no ${kind} in the request`);
  if (/^https?:\/\//i.test(id)) throw notSimulated("sending a file by URL");
  const known = world.files.get(id);
  if (known?.botId !== bot.id) throw badRequest("wrong file identifier/HTTP URL specified");
  if (known.file.kind !== kind) throw badRequest("type of file mismatch");
  return known.file;
}
