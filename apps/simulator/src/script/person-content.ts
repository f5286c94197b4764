import { randomInt } from "node:crypto";
import { inspect } from "../files/inspect.ts";
import { type FileKind, SAMPLES } from "../files/samples.ts";
import type { FileStore, Upload } from "../files/store.ts";
import { RequestError } from "../http/request-error.ts";
import type { ChatFile } from "../world/model.ts";
import type { ActionBody, cards, FileDetails } from "./action-fields.ts";

/** Stores a person's file: the one they uploaded, else their `data`, else the sample. Its bytes are never judged. */
export async function personFile(
  store: FileStore,
  kind: FileKind,
  details: FileDetails,
  upload?: Upload,
): Promise<ChatFile> {
  const data = details.data === undefined ? undefined : Buffer.from(details.data, "base64");
  const ownSize = upload?.size ?? data?.length;
  if ((details.size ?? ownSize) === 0) throw new RequestError(400, `"${kind}" must not be empty.`);
  if (details.size !== undefined && details.size < (ownSize ?? 0)) {
    throw new RequestError(400, `"${kind}.size" must not be less than the size of its data.`);
  }
  const sample = ownSize === undefined ? SAMPLES[kind] : undefined;
  const stored = upload ?? (await store.write([data ?? SAMPLES[kind].bytes]));
  const found = await inspect(store.path(stored.id));
  const { id, size } = details.size === undefined ? stored : store.resize(stored, details.size);
  return {
    id,
    kind,
    mime_type: details.mime_type ?? found.mime_type ?? upload?.declaredType ?? "application/octet-stream",
    filename: details.filename ?? upload?.filename ?? sample?.filename,
    size,
    ...found.dimensions,
    duration: details.duration,
    emoji: details.emoji ?? sample?.emoji,
  };
}

/** Adds the fields that Telegram always sends and a script would rather not spell out. */
export function personCard(kind: keyof typeof cards, body: ActionBody): Record<string, object> {
  const { venue, poll } = body;
  if (venue) return { venue, location: venue.location };
  if (!poll) return { [kind]: body[kind] ?? {} };
  const defaults = {
    id: String(randomInt(2 ** 47)),
    total_voter_count: 0,
    is_closed: false,
    is_anonymous: true,
    type: "regular",
    allows_multiple_answers: false,
  };
  return { poll: { ...defaults, ...poll, options: poll.options.map((option) => ({ voter_count: 0, ...option })) } };
}
