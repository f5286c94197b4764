import type { Part } from "@switchboard/shared/contract/plan";
import type { FileFacts } from "./channel.ts";
import type { Attachment, InboundMessage } from "./inbound.ts";

// What the vendors that take any file have in common.

const EXTENSIONS: Record<string, string> = {
  "audio/mpeg": "mp3",
  "audio/mp4": "m4a",
  "video/quicktime": "mov",
  "text/plain": "txt",
};

export const extensionOf = (mimeType: string) =>
  EXTENSIONS[mimeType] ?? /\/(?:x-)?(\w{1,5})$/.exec(mimeType)?.[1] ?? "bin";

/** These vendors go by a name's extension to decide how to show a file. */
export function fileOf({ id, mime_type, size_bytes, filename }: FileFacts, field: string): NonNullable<Part["file"]> {
  const name = filename && /\.\w{1,8}$/.test(filename) ? filename : `${filename ?? "file"}.${extensionOf(mime_type)}`;
  return { id, field, filename: name, mime_type, size_bytes };
}

export const familyOf = (mimeType: string | null | undefined) =>
  (["image", "video", "audio"] as const).find((it) => mimeType?.startsWith(`${it}/`)) ?? "document";

/** A message with several files is as many of ours, and the first has the text. */
export function withFiles(
  message: Omit<InboundMessage, "content">,
  text: string,
  files: Attachment[],
): InboundMessage[] {
  if (files.length === 0) return text ? [{ ...message, content: { type: "text", text } }] : [];
  return files.map((file, index) => ({
    ...message,
    channelMessageId: index === 0 ? message.channelMessageId : `${message.channelMessageId}#${index}`,
    content: { ...file, caption: (index === 0 && text) || undefined },
    album: files.length > 1 ? message.channelMessageId : undefined,
  }));
}

/** The vendor's own id within that of one of a message's files, edits or taps. */
export const baseIdOf = (channelMessageId: string) => channelMessageId.replace(/[#@!].*/s, "");
