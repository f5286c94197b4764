import type { Readable } from "node:stream";
import { storableText } from "@switchboard/shared/contract/text";
import { callHttp } from "@switchboard/shared/util/http";
import { Agent } from "undici";
import { fetchBytes } from "../fetch-bytes.ts";
import { multipart, type Upload } from "../multipart.ts";
import { amountOf, jsonOf, textOf } from "../untrusted.ts";
import { readCredentials } from "./credentials.ts";

export type RelayFailure =
  /** Unless `own`, something in front of the relay answered, such as a tunnel. */
  | { kind: "error"; status: number; description: string; own: boolean; data?: unknown }
  /** No usable answer. Unless `written`, the relay never saw the call. */
  | { kind: "lost"; reason: string; written: boolean };

export type Answer<T> = { kind: "ok"; data: T; total?: number } | RelayFailure;

interface CallOptions {
  body?: object;
  upload?: Upload;
  timeoutMs?: number;
  mayWrite?: () => boolean;
}

/** One relay, for as long as one signal allows. */
export interface Relay {
  call<T>(method: "GET" | "POST" | "DELETE", path: string, options?: CallOptions): Promise<Answer<T>>;
  fetchFile(path: string): Promise<{ kind: "stream"; stream: Readable } | RelayFailure>;
}

export type OpenRelay = (credentials: string, signal: AbortSignal) => Relay;

const CALL_TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

export function createRelays(): { open: OpenRelay; close(): Promise<void> } {
  // The relay closes idle connections after 5 s, and a call written to one just then has an unknown outcome.
  const agent = new Agent({ connect: { timeout: 5000 }, keepAliveTimeout: 3000, headersTimeout: 0 });

  const open: OpenRelay = (credentials, signal) => {
    const { url: root, password, token } = readCredentials(credentials);
    const encoded = encodeURIComponent(password);
    const urlOf = (path: string) =>
      new URL(`${root}/api/v1${path}${path.includes("?") ? "&" : "?"}password=${encoded}`);
    const redact = (text: string) =>
      [encoded, password, token].reduce((it, secret) => it.replaceAll(secret, "…"), text);

    return {
      async call<T>(method: string, path: string, options: CallOptions = {}): Promise<Answer<T>> {
        const { body = {}, upload, timeoutMs = CALL_TIMEOUT_MS, mayWrite } = options;
        const form = upload && multipart(body, upload);
        const json = { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
        const sent = method === "GET" || method === "DELETE" ? ({ method, headers: {} } as const) : (form ?? json);
        const limits = { maxBytes: MAX_ANSWER_BYTES, signal, timeoutMs, mayWrite };
        const answer = await callHttp(agent, { url: urlOf(path), ...sent, ...limits });
        if (!answer.ok) {
          return { kind: "lost", reason: answer.code, written: answer.written && (form?.isComplete() ?? true) };
        }

        const { status } = answer;
        const envelope = parse(answer.body);
        if (status < 300) {
          if (!envelope) return { kind: "lost", reason: "an answer that is not a BlueBubbles relay's", written: true };
          return { kind: "ok", data: envelope.data as T, total: amountOf(envelope.metadata?.total) };
        }
        const said = redact(textOf(envelope?.error?.message) ?? textOf(envelope?.message) ?? "");
        const description = storableText(said.slice(0, 300)) || `HTTP ${status}`;
        return { kind: "error", status, description, own: envelope !== undefined, data: envelope?.data };
      },

      async fetchFile(path) {
        const fetched = await fetchBytes(urlOf(path), { dispatcher: agent, signal });
        if (!("reason" in fetched)) return { kind: "stream", stream: fetched };
        const { status, reason } = fetched;
        if (!status) return { kind: "lost", reason, written: true };
        return { kind: "error", status, description: reason, own: false };
      },
    };
  };
  return { open, close: () => agent.destroy() };
}

interface Envelope {
  status?: unknown;
  message?: unknown;
  error?: { message?: unknown };
  data?: unknown;
  metadata?: { total?: number };
}

function parse(body: Buffer): Envelope | undefined {
  const parsed = jsonOf<Envelope>(body);
  return typeof parsed?.status === "number" ? parsed : undefined;
}
