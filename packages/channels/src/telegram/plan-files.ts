import type { MediaKind, SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Part } from "@switchboard/shared/contract/plan";
import type { FileFacts } from "../channel.ts";
import { extensionOf, familyOf } from "../files.ts";
import { LIMITS } from "./limits.ts";
import type { TelegramPlanning } from "./planning.ts";

type Way = "photo" | "animation" | "video" | "audio" | "voice" | "sticker" | "document";

const AUDIO = ["audio/mpeg", "audio/mp4"];
const MAX_SIDES = 10_000;
const MAX_RATIO = 20;

export function planMedia(content: Extract<SentContent, { type: "media" }>, planning: TelegramPlanning): Part[] {
  const file = planning.resources.file(content.file_id);
  const kind = content.kind ?? familyOf(file.mime_type);
  const way = choose(file, kind, planning);
  const part = upload(file, way);

  const caption = planning.read(content.caption ?? "", content.caption ? content.format : "plain");
  const [piece, ...more] = planning.render(caption, LIMITS.caption_characters);
  if (!piece) return [part];
  if (more.length === 0 && way !== "sticker") {
    return [{ ...part, fields: { ...part.fields, caption: piece.text, caption_entities: piece.entities } }];
  }
  const problem =
    way === "sticker"
      ? "A Telegram sticker has no caption"
      : `A Telegram caption holds at most ${LIMITS.caption_characters} characters`;
  planning.convert("content.caption", problem, "sent as text after the file");
  return [part, ...planning.textParts(caption, "content.caption")];
}

export function planVoice(content: Extract<SentContent, { type: "voice" }>, planning: TelegramPlanning): Part {
  const file = planning.resources.file(content.file_id);
  const way = choose(file, "voice", planning);
  const part = upload(file, way);
  if (way === "voice" && content.duration_seconds) part.fields.duration = Math.ceil(content.duration_seconds);
  return part;
}

function choose(file: FileFacts, kind: MediaKind | "voice", planning: TelegramPlanning): Way {
  if (file.size_bytes > LIMITS.file_bytes) {
    throw errors.unsupportedContent(
      "content.file_id",
      "Telegram takes files of up to 50 MB from a bot.",
      "Send a link to it.",
    );
  }
  const way = nativeWay(file, kind);
  if (typeof way === "string") return way;
  planning.convert("content.file_id", way.problem, "sent as a document", "document");
  return "document";
}

function nativeWay(
  { mime_type: type, codec, size_bytes, width, height }: FileFacts,
  kind: MediaKind | "voice",
): Way | { problem: string } {
  switch (kind) {
    case "document":
      return "document";
    case "video":
      if (type === "image/gif") return "animation";
      return type === "video/mp4" ? "video" : { problem: "A Telegram video must be MPEG-4" };
    case "audio":
      return AUDIO.includes(type)
        ? "audio"
        : { problem: "Telegram audio must be MP3 or M4A (Ogg Opus can go as `voice`)" };
    case "voice":
      return AUDIO.includes(type) || codec === "opus"
        ? "voice"
        : { problem: "A Telegram voice note must be Ogg Opus, MP3 or M4A" };
    case "sticker":
      return type === "image/webp" && size_bytes <= LIMITS.sticker_bytes
        ? "sticker"
        : { problem: "A Telegram sticker must be WebP, of up to 512 KiB" };
    case "image":
      if (type === "image/gif") return "animation";
      if (!["image/jpeg", "image/png", "image/webp"].includes(type))
        return { problem: "A Telegram photo must be JPEG, PNG, WebP or GIF" };
      if (size_bytes > LIMITS.image_bytes) return { problem: "A Telegram photo holds at most 10 MiB" };
      if (!width || !height) return { problem: "The picture's size cannot be read" };
      return width + height <= MAX_SIDES && Math.max(width / height, height / width) <= MAX_RATIO
        ? "photo"
        : { problem: "A Telegram photo's sides must add up to at most 10,000 pixels, in a ratio of at most 20" };
  }
}

function upload({ id, mime_type, size_bytes, filename }: FileFacts, way: Way): Part {
  const method = `send${way.charAt(0).toUpperCase()}${way.slice(1)}`;
  const name = filename ?? `${way}.${extensionOf(mime_type)}`;
  // Telegram would otherwise turn some documents into stickers or videos.
  const fields = way === "document" ? { disable_content_type_detection: true } : {};
  return { method, fields, file: { id, field: way, filename: name, mime_type, size_bytes } };
}
