import { addAbortSignal, type Readable } from "node:stream";
import type { Channels } from "@switchboard/channels/channels";
import type { Attachment } from "@switchboard/channels/inbound";
import type { ConversationIdentity } from "@switchboard/core/conversations/conversations";
import { type Files, fileUrl } from "@switchboard/core/files/files";
import type { FileRow } from "@switchboard/core/files/records";
import type { Content } from "@switchboard/shared/contract/content";
import { MAX_FILE_BYTES } from "@switchboard/shared/contract/files";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { scopeOf } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { pollerMetrics } from "../metrics.ts";
import { transcribe } from "../transcription.ts";
import { DownloadError } from "./retries.ts";

/** For a download that never falls silent. */
const LONGEST_DOWNLOAD_MS = 15 * MINUTE;

export interface Fetcher {
  runtime: Runtime;
  channels: Channels;
  files: Files;
}

export interface Source {
  conversation: ConversationIdentity;
  /** Encrypted. */
  credentials: string;
  transcribes: boolean;
}

/** An attachment as content: the stored file, or why it is not kept. Throws if another try might go better. */
export async function fetchAttachment(
  fetcher: Fetcher,
  source: Source,
  attachment: Attachment,
  stop: AbortSignal,
): Promise<Content> {
  const { runtime } = fetcher;
  const channel = fetcher.channels.get(source.conversation.channel);
  const maxBytes = channel.abilities().limits.inbound_file_bytes ?? MAX_FILE_BYTES;
  if ((attachment.sizeBytes ?? 0) > maxBytes) return blocked(attachment, "too_large");

  const file = await receive(fetcher, source, attachment, maxBytes, stop);
  if ("blocked" in file) return blocked(attachment, file.blocked, file.mimeType);

  const common = { file_id: file.id, ...describe(runtime, file), caption: attachment.caption };
  if (attachment.as !== "voice") return { type: "media", kind: attachment.as, ...common };
  const heard = source.transcribes ? await hear(fetcher, file, stop) : {};
  if ("error" in heard) runtime.log.warn({ file: file.id, reason: heard.error }, "A voice note has no transcript");
  const words = "error" in heard ? { transcript_error: String(heard.error) } : heard;
  return { type: "voice", duration_seconds: attachment.durationSeconds, ...words, ...common };
}

/** The deadline is for the vendor's silence alone: the store and the scanner have their own. */
async function receive(
  { runtime, channels, files }: Fetcher,
  { conversation, credentials }: Source,
  { reference, filename }: Attachment,
  maxBytes: number,
  stop: AbortSignal,
) {
  const token = runtime.vault.open(credentials);
  const call = new AbortController();
  const abort = () => call.abort();
  const silence = setTimeout(abort, runtime.timing.downloadTimeoutMs);
  const longest = setTimeout(abort, LONGEST_DOWNLOAD_MS);
  stop.addEventListener("abort", abort);

  async function* read(stream: Readable) {
    try {
      for await (const chunk of stream) {
        silence.refresh();
        yield chunk;
      }
    } catch (error) {
      throw new DownloadError("away", `The download broke off (${(error as Error).name})`);
    }
  }

  try {
    const download = await channels.get(conversation.channel).download(token, reference, call.signal);
    pollerMetrics(runtime).askedForFile(conversation.channel, download);
    if (download.kind === "too_large") return { blocked: download.kind, mimeType: undefined };
    if (download.kind === "unauthorized") throw new DownloadError("unauthorized", "The token was refused");
    if (download.kind === "unavailable") {
      const isRefused = "fileRefused" in download && download.fileRefused;
      throw new DownloadError(isRefused ? "refused" : "away", download.reason, download.waitMs);
    }
    // It may fail before it is read, and reading it then throws.
    const stream = read(addAbortSignal(call.signal, download.stream).on("error", () => {}));
    const origin = { scope: scopeOf(conversation), conversation: conversation.id, filename };
    return await files.receive({ ...origin, stream, maxBytes, signal: stop }).finally(() => download.stream.destroy());
  } finally {
    clearTimeout(silence);
    clearTimeout(longest);
    stop.removeEventListener("abort", abort);
  }
}

/** Throws if the recording cannot be read back or this poller is stopping: neither should cost the transcript. */
async function hear({ runtime, files }: Fetcher, file: FileRow, stop: AbortSignal) {
  let audio: Readable | undefined;
  try {
    const opened = (await files.open(file.id)).on("error", () => {});
    audio = opened;
    const heard = await transcribe(runtime.config, file, opened, stop);
    if ("error" in heard) stop.throwIfAborted();
    return heard;
  } catch (error) {
    await files.discard(file.id);
    throw error;
  } finally {
    audio?.destroy();
  }
}

export function blocked(
  { filename, mimeType, sizeBytes, caption }: Attachment,
  reason: string,
  realType?: string,
): Content {
  return { type: "file_blocked", reason, filename, mime_type: realType ?? mimeType, size_bytes: sizeBytes, caption };
}

function describe({ config }: Runtime, { id, mime_type, size_bytes, filename }: FileRow) {
  return { url: fileUrl(config.baseUrl, id), mime_type, size_bytes, filename: filename ?? undefined };
}
