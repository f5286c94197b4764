import { addAbortSignal, type Readable } from "node:stream";
import { multipart } from "@switchboard/channels/multipart";
import { jsonOf } from "@switchboard/channels/untrusted";
import type { FileRow } from "@switchboard/core/files/records";
import type { Config } from "@switchboard/shared/config/config";
import { MAX_JSON_BYTES } from "@switchboard/shared/contract/limits";
import { storableText } from "@switchboard/shared/contract/text";
import { request } from "undici";

type Settings = Pick<Config, "transcriptionUrl" | "transcriptionKey" | "transcriptionModel" | "transcriptionTimeoutMs">;
type Result = { transcript: string } | { error: string };

const PATH = "/audio/transcriptions";

/** These services tell the format by the name's extension, and a voice note has no name. */
const EXTENSIONS: Record<string, string> = { "audio/mpeg": "mp3", "audio/mp4": "m4a" };

/** Asks an OpenAI-compatible service for the words in a recording. Never throws, and `error` is fit for an event. */
export async function transcribe(
  config: Settings,
  file: FileRow,
  audio: Readable,
  signal: AbortSignal,
): Promise<Result> {
  if (!config.transcriptionUrl) {
    return { error: "Transcription is not configured on this service: its operator must set TRANSCRIPTION_URL." };
  }
  const call = new AbortController();
  const stop = () => call.abort("Transcription was interrupted.");
  const late = () => call.abort("The transcription service did not answer in time.");
  const deadline = setTimeout(late, config.transcriptionTimeoutMs);
  const calledOff = new Promise<Result>((resolve) => {
    call.signal.addEventListener("abort", () => resolve({ error: call.signal.reason }));
  });
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();

  async function attempt(url: string): Promise<Result> {
    addAbortSignal(call.signal, audio).on("error", () => {});
    return ask(url, config, toForm(config.transcriptionModel, file, audio), call.signal);
  }

  try {
    return await Promise.race([calledOff, attempt(config.transcriptionUrl)]);
  } catch {
    // Neither the fault nor the service's words are passed on: they may quote the address or the key.
    return { error: "The transcription service could not be reached." };
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener("abort", stop);
    stop();
  }
}

async function ask(root: string, config: Settings, form: Form, signal: AbortSignal): Promise<Result> {
  const url = new URL(root);
  url.pathname = url.pathname.replace(/\/+$/, "").replace(new RegExp(`${PATH}$`), "") + PATH;
  const key = config.transcriptionKey;
  const headers = { ...form.headers, ...(key && { authorization: `Bearer ${key}` }) };
  const { statusCode, body } = await request(url, { method: "POST", headers, body: form.body, signal });
  body.on("error", () => {});
  if (statusCode !== 200) return { error: `The transcription service answered with status ${statusCode}.` };
  const text = await readText(body);
  if (typeof text !== "string") return { error: "The transcription service's answer held no transcript." };
  return { transcript: storableText(text).trim() };
}

async function readText(body: AsyncIterable<Buffer>): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_JSON_BYTES) return undefined;
    chunks.push(chunk);
  }
  return jsonOf<{ text?: unknown }>(Buffer.concat(chunks))?.text;
}

type Form = ReturnType<typeof toForm>;

/** Streamed, yet with a length: not every service takes a chunked body. */
function toForm(model: string, { mime_type, size_bytes }: FileRow, bytes: Readable) {
  const extension = EXTENSIONS[mime_type] ?? mime_type.replace(/^.*\W/, "");
  return multipart({ model }, { field: "file", filename: `voice.${extension}`, mime_type, size_bytes, bytes });
}
