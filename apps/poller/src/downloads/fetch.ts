import type { Channels } from "@switchboard/channels/channels";
import type { Attachment } from "@switchboard/channels/inbound";
import type { Content } from "@switchboard/shared/contract/content";
import { MAX_FILE_BYTES } from "@switchboard/shared/contract/files";
import { type FileRow, type Files, fileUrl } from "@switchboard/shared/files/files";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { ConversationIdentity } from "@switchboard/shared/store/conversations";
import { scopeOf } from "@switchboard/shared/store/scope";
import { pollerMetrics } from "../metrics.ts";
import { transcribe } from "../transcription.ts";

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

export class AskedToWait extends Error {
  readonly waitMs: number;

  constructor(waitMs: number) {
    super("The channel asked us to wait");
    this.waitMs = waitMs;
  }
}

/** An attachment as content: the stored file, or why it is not kept. Throws if another try might go better. */
export async function fetchAttachment(
  fetcher: Fetcher,
  source: Source,
  attachment: Attachment,
  stop: AbortSignal,
): Promise<Content> {
  const { runtime, files } = fetcher;
  const { conversation } = source;
  const channel = fetcher.channels.get(conversation.channel);
  const maxBytes = channel.abilities().limits.inbound_file_bytes ?? MAX_FILE_BYTES;
  if ((attachment.sizeBytes ?? 0) > maxBytes) return blocked(attachment, "too_large");

  const file = await withDeadline(runtime.tempo.downloadTimeoutMs, stop, async (signal) => {
    const download = await channel.download(runtime.vault.open(source.credentials), attachment.reference, signal);
    pollerMetrics(runtime).askedForFile(conversation.channel, download);
    if (download.kind === "too_large") return { blocked: download.kind, mimeType: undefined };
    if ("waitMs" in download && download.waitMs) throw new AskedToWait(download.waitMs);
    if (download.kind !== "stream") throw new Error("reason" in download ? download.reason : "The token was refused");
    const { filename } = attachment;
    return files.receive({
      scope: scopeOf(conversation),
      conversation: conversation.id,
      stream: download.stream,
      filename,
      maxBytes,
      signal,
    });
  });
  if ("blocked" in file) return blocked(attachment, file.blocked, file.mimeType);

  const common = { file_id: file.id, ...describe(runtime, file), caption: attachment.caption };
  if (attachment.as !== "voice") return { type: "media", kind: attachment.as, ...common };
  const heard = source.transcribes ? await transcribe(runtime.config, file, () => files.open(file.id), stop) : {};
  if ("error" in heard) runtime.log.warn({ file: file.id, reason: heard.error }, "A voice note has no transcript");
  const words = "error" in heard ? { transcript_error: String(heard.error) } : heard;
  return { type: "voice", duration_seconds: attachment.durationSeconds, ...words, ...common };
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

async function withDeadline<T>(ms: number, stop: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, ms);
  stop.addEventListener("abort", abort);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", abort);
  }
}
