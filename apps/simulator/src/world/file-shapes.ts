import type { Message, PhotoSize } from "@grammyjs/types";
import { type FileKind, THUMBNAIL } from "../files/samples.ts";
import type { ChatFile } from "./model.ts";

export const THUMBNAIL_SUFFIX = "-thumb";
const THUMBNAIL_SIDE = 90;

export function fileIdentity(id: string, size: number) {
  return { file_id: id, file_unique_id: `AQAD${id.slice(-16)}`, file_size: size };
}

/** The fields of Telegram's `Message` that describe this file. */
export function fileFields(file: ChatFile): Partial<Pick<Message, FileKind>> {
  // The simulator decodes no video, so sizes that nobody declared are made up.
  const { mime_type, width = 320, height = 240, duration = 1 } = file;
  const identity = fileIdentity(file.id, file.size);
  const document = { ...identity, file_name: file.filename, mime_type };
  switch (file.kind) {
    case "photo":
      return { photo: [...thumbnails(file.id, width, height), { ...identity, width, height }] };
    case "video":
      return { video: { ...document, width, height, duration } };
    case "animation":
      return { animation: { ...document, width, height, duration }, document };
    case "audio":
      return { audio: { ...document, duration } };
    case "voice":
      return { voice: { ...identity, mime_type, duration } };
    case "document":
      return { document };
    case "video_note":
      return { video_note: { ...identity, length: height, duration } };
    case "sticker": {
      const format = { is_animated: mime_type === "application/gzip", is_video: mime_type === "video/webm" };
      return { sticker: { ...identity, type: "regular", width, height, ...format, emoji: file.emoji } };
    }
  }
}

/** Its bytes are a placeholder, so a client that takes the first size instead of the largest is found out. */
function thumbnails(id: string, width: number, height: number): PhotoSize[] {
  const scale = THUMBNAIL_SIDE / Math.max(width, height);
  if (scale >= 1) return [];
  const identity = fileIdentity(id + THUMBNAIL_SUFFIX, THUMBNAIL.length);
  return [{ ...identity, width: Math.ceil(width * scale), height: Math.ceil(height * scale) }];
}

/** Telegram promises `photo` beside it only for old clients' sake, so it is left out. Its video cannot be downloaded. */
export function livePhotoFields(file: ChatFile): Pick<Message, "live_photo"> {
  const video = { ...fileIdentity(`${file.id}-video`, file.size), width: 320, height: 240, duration: 3 };
  return { live_photo: { ...video, photo: fileFields(file).photo } };
}
