import { GREY_JPEG, JPEG, MP3, MP4, OPUS, PDF, WEBP } from "./sample-bytes.ts";

export type FileKind = "photo" | "video" | "animation" | "audio" | "voice" | "document" | "sticker" | "video_note";

/** What a person sends when a script brings no bytes of its own. */
export const SAMPLES: Record<FileKind, { bytes: Buffer; filename?: string; emoji?: string }> = {
  photo: { bytes: JPEG },
  video: { bytes: MP4, filename: "sample.mp4" },
  animation: { bytes: MP4, filename: "sample.gif.mp4" },
  video_note: { bytes: MP4 },
  audio: { bytes: MP3, filename: "sample.mp3" },
  voice: { bytes: OPUS },
  document: { bytes: PDF, filename: "sample.pdf" },
  sticker: { bytes: WEBP, emoji: "🙂" },
};

/** The bytes of every photo's small size. */
export const THUMBNAIL = GREY_JPEG;
