import type { FileKind } from "../files/samples.ts";
import type { ChatFile, Content } from "../world/model.ts";
import { webhookError } from "./errors.ts";
import type { Graph } from "./graph.ts";
import { keepMedia, mediaUrl } from "./media.ts";
import { MEDIA, type MediaType } from "./media-rules.ts";
import type { BusinessNumber } from "./model.ts";

const TYPES: Record<FileKind, MediaType> = {
  photo: "image",
  video: "video",
  animation: "video",
  video_note: "video",
  audio: "audio",
  voice: "audio",
  document: "document",
  sticker: "sticker",
};

export const unsupported = (code: number) => ({ type: "unsupported", errors: [webhookError(code)] });

/** The `type` of a person's message, and the object under that name. */
export async function inboundShape(graph: Graph, number: BusinessNumber, { text, file, card }: Content) {
  if (file) return mediaShape(graph, number, file, text);
  if (card?.location) return { type: "location", location: card.location };
  if (!card?.contact) return { type: "text", text: { body: text } };
  const { first_name, last_name, phone_number } = card.contact as Record<string, string | undefined>;
  const name = { formatted_name: [first_name, last_name].filter(Boolean).join(" "), first_name, last_name };
  return { type: "contacts", contacts: [{ name, phones: [{ phone: phone_number, type: "CELL" }] }] };
}

async function mediaShape(graph: Graph, number: BusinessNumber, file: ChatFile, caption?: string) {
  if (file.size > MEDIA.document.maxBytes) return unsupported(131052);
  const type = TYPES[file.kind];
  const media = await keepMedia(graph, number, file, 7);
  const details = {
    id: media.id,
    mime_type: file.mime_type === "audio/ogg" ? "audio/ogg; codecs=opus" : file.mime_type,
    // In base64 here, though the look-up gives hex.
    sha256: Buffer.from(media.sha256, "hex").toString("base64"),
    url: mediaUrl(graph, media),
    caption: type === "audio" || type === "sticker" ? undefined : caption,
    filename: type === "document" ? file.filename : undefined,
    voice: type === "audio" ? file.kind === "voice" : undefined,
  };
  return { type, [type]: details };
}
