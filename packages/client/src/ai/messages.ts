import type { FilePart, ModelMessage } from "ai";
import type { Switchboard } from "../client.ts";
import { SwitchboardError } from "../errors.ts";
import type { TurnMessage } from "../generated/types.ts";
import type { Turn } from "../turns/turn.ts";
import { approvedBy, readRequest } from "./approvals.ts";

export interface MessageOptions {
  /** How many of the person's latest pictures the model is shown. Default 4. Give 0 to a model that reads only text. */
  pictures?: number;
}

/** What the common models take. */
const PICTURE = { type: /^image\/(jpeg|png|webp|gif)$/, maxBytes: 5_000_000 };

/** Who wrote it, where the role alone does not say. */
function textWithAuthor({ text, from_name, author, author_name }: TurnMessage): string {
  if (author === "human") return `[Written by ${author_name ? `${author_name} of the staff` : "staff"}] ${text}`;
  if (author === "system") return `[Automatic message] ${text}`;
  return from_name ? `${from_name}: ${text}` : text;
}

async function readPictures(sb: Switchboard, all: TurnMessage[], count: number, signal: AbortSignal) {
  const shown = all.flatMap(({ id, direction, content }) => {
    if (direction !== "in" || content.type !== "media" || !PICTURE.type.test(content.mime_type ?? "")) return [];
    return (content.size_bytes ?? 0) <= PICTURE.maxBytes
      ? { id, file: content.file_id, mediaType: String(content.mime_type) }
      : [];
  });
  const pictures = new Map<string, FilePart>();
  await Promise.all(
    shown.slice(Math.max(0, shown.length - count)).map(async ({ id, file, mediaType }) => {
      try {
        const response = await sb.files.download(file, { signal });
        pictures.set(id, { type: "file", mediaType, data: new Uint8Array(await response.arrayBuffer()) });
      } catch (error) {
        // Files expire before their messages do, and the text still says that there was one.
        if (!(error instanceof SwitchboardError && error.status === 404)) throw error;
      }
    }),
  );
  return pictures;
}

/** The chat so far, ending with what the person has just written. */
export async function toModelMessages(
  sb: Switchboard,
  turn: Turn,
  { pictures = 4 }: MessageOptions = {},
): Promise<ModelMessage[]> {
  const known = new Set(turn.history.map(({ id }) => id));
  const all = [...turn.history, ...turn.sent.filter(({ id }) => !known.has(id)), ...turn.messages];
  const files = await readPictures(sb, all, pictures, turn.signal);

  const messages: ModelMessage[] = [];
  for (const message of all) {
    const [text, file, asked] = [textWithAuthor(message), files.get(message.id), approvedBy(message)];
    if (message.direction === "out") messages.push({ role: "assistant", content: text });
    else messages.push({ role: "user", content: file ? [file, { type: "text", text }] : text });
    if (!asked) continue;
    // A result may have been stored since the turn was claimed.
    const request = turn.messages.includes(message) ? await sb.messages.get(asked) : all.find(({ id }) => id === asked);
    const { call, output } = readRequest(request ?? {}) ?? {};
    if (!call || !output) continue;
    messages.push(
      { role: "assistant", content: [{ type: "tool-call", ...call }] },
      {
        role: "tool",
        content: [{ type: "tool-result", toolCallId: call.toolCallId, toolName: call.toolName, output }],
      },
    );
  }
  return turn.messages.length > 0
    ? messages
    : [...messages, { role: "user", content: "[They have just opened the chat]" }];
}
