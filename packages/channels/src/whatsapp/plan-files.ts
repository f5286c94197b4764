import type { MediaKind, SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Part } from "@switchboard/shared/contract/plan";
import type { FileFacts } from "../channel.ts";
import { familyOf, fileOf } from "../files.ts";
import type { Planning } from "../planning.ts";
import { markUp } from "../text/marks.ts";
import { LIMITS } from "./limits.ts";
import { planText, readText } from "./plan-text.ts";
import { splitToFit } from "./render.ts";

const DOCUMENT =
  /^(text\/plain|application\/(pdf|msword|vnd\.(ms-(excel|powerpoint)|openxmlformats-officedocument\..+)))$/;
const STICKER_SIDE = 512;

const RULES: Record<Exclude<MediaKind, "document">, { takes(file: FileFacts): boolean; problem: string }> = {
  image: {
    takes: (file) => ["image/jpeg", "image/png"].includes(file.mime_type) && file.size_bytes <= LIMITS.image_bytes,
    problem: "A WhatsApp picture must be JPEG or PNG, of up to 5 MB",
  },
  video: {
    takes: (file) =>
      ["video/mp4", "video/3gpp"].includes(file.mime_type) && isH264(file) && file.size_bytes <= LIMITS.video_bytes,
    problem: "A WhatsApp video must be H.264 with AAC sound or none, in MPEG-4 or 3GP, of up to 16 MB",
  },
  audio: {
    takes: (file) =>
      (/^audio\/(aac|amr|mpeg|mp4)$/.test(file.mime_type) || isOggOpus(file)) && file.size_bytes <= LIMITS.audio_bytes,
    problem: "WhatsApp audio must be AAC, AMR, MP3, M4A or mono Ogg Opus, of up to 16 MB",
  },
  sticker: {
    takes: ({ mime_type, size_bytes, width, height }) =>
      mime_type === "image/webp" &&
      size_bytes <= LIMITS.sticker_bytes &&
      Math.max(width ?? 0, height ?? 0) <= STICKER_SIDE,
    problem: "A WhatsApp sticker must be WebP, of up to 512 pixels and 100 KB",
  },
};

// Meta accepts any other, and fails it afterwards. What was not read from a file gets the benefit of the doubt.
const isOggOpus = ({ codec, audio_channels }: FileFacts) => codec === "opus" && (audio_channels ?? 1) === 1;
const isH264 = ({ codec }: FileFacts) => codec?.split(",").every((it) => /^(avc[13]|mp4a)$/.test(it)) ?? true;

export function planMedia(content: Extract<SentContent, { type: "media" }>, planning: Planning): Part[] {
  const file = planning.resources.file(content.file_id);
  const part = planFile(file, content.kind ?? familyOf(file.mime_type), planning);

  const caption = readText(content.caption ?? "", content.caption ? content.format : "plain", planning);
  const [piece, ...more] = splitToFit(caption, LIMITS.caption_characters);
  if (!piece) return [part];
  const takesCaption = part.method !== "audio" && part.method !== "sticker";
  if (takesCaption && more.length === 0) return [{ ...part, fields: { ...part.fields, caption: markUp(piece) } }];

  const problem = takesCaption
    ? `A WhatsApp caption holds at most ${LIMITS.caption_characters} characters`
    : "WhatsApp audio and stickers have no caption";
  planning.convert("content.caption", problem, "sent as text after the file");
  return [part, ...planText(caption, "content.caption", planning)];
}

export function planVoice(content: Extract<SentContent, { type: "voice" }>, planning: Planning): Part {
  const file = planning.resources.file(content.file_id);
  if (!RULES.audio.takes(file)) return planFile(file, "audio", planning);
  if (isOggOpus(file)) return { ...upload(file, "audio"), fields: { voice: true } };
  planning.convert("content.file_id", "A WhatsApp voice note must be mono Ogg Opus", "sent as an audio file", "audio");
  return upload(file, "audio");
}

function planFile(file: FileFacts, kind: MediaKind, planning: Planning): Part {
  if (file.size_bytes > LIMITS.file_bytes) throw errors.tooLargeForChannel("whatsapp", LIMITS.file_bytes);
  if (kind === "document") return upload(file, kind);
  if (RULES[kind].takes(file)) return upload(file, kind);
  planning.convert("content.file_id", RULES[kind].problem, "sent as a document", "document");
  return upload(file, "document");
}

function upload(file: FileFacts, kind: MediaKind): Part {
  const named = fileOf({ ...file, filename: file.filename ?? kind }, "file");
  // Meta stores only the types that it lists. Any other goes up as plain text, and the phone opens it by its name.
  const mime_type = kind === "document" && !DOCUMENT.test(file.mime_type) ? "text/plain" : file.mime_type;
  const fields = kind === "document" ? { filename: named.filename } : {};
  return { method: kind, fields, file: { ...named, mime_type } };
}
