import type { Readable } from "node:stream";
import { callHttp } from "@switchboard/shared/util/http";
import { Agent, request } from "undici";
import { multipart, type Upload } from "../multipart.ts";

export type BotApiFailure =
  | { kind: "error"; status: number; description: string; retryAfter?: number }
  /** No usable answer. Unless `written`, Telegram never saw the call. */
  | { kind: "lost"; reason: string; written: boolean };

type BotApiAnswer<T> = { kind: "ok"; result: T } | BotApiFailure;

export interface BotApi {
  call<T>(token: string, method: string, body: object, options: CallOptions): Promise<BotApiAnswer<T>>;
  fetchFile(token: string, path: string, signal: AbortSignal): Promise<Readable | { reason: string }>;
  close(): Promise<void>;
}

interface CallOptions {
  signal: AbortSignal;
  timeoutMs: number;
  upload?: Upload;
  mayWrite?: () => boolean;
}

const HEADERS = { "content-type": "application/json" };
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

export function createBotApi(root: string): BotApi {
  // A call written to a connection that the server is just closing has an unknown outcome, so we close first.
  const agent = new Agent({ connect: { timeout: 10_000 }, keepAliveTimeout: 4000, keepAliveMaxTimeout: 30_000 });
  return {
    async call<T>(token: string, method: string, body: object, options: CallOptions): Promise<BotApiAnswer<T>> {
      const url = new URL(`${root}/bot${token}/${method}`);
      const { signal, timeoutMs, upload, mayWrite } = options;
      const form = upload && multipart(body, upload);
      const [headers, payload] = form ? [form.headers, form.body] : [HEADERS, JSON.stringify(body)];
      const answer = await callHttp(agent, {
        url,
        headers,
        body: payload,
        maxBytes: MAX_ANSWER_BYTES,
        signal,
        timeoutMs,
        mayWrite,
      });
      if (!answer.ok)
        return { kind: "lost", reason: answer.code, written: answer.written && (form?.isComplete() ?? true) };

      const parsed = parse(answer.body);
      if (parsed?.ok === true && parsed.result != null) return { kind: "ok", result: parsed.result as T };
      if (answer.status < 300) return { kind: "lost", reason: "an answer that is not the Bot API's", written: true };
      // A proxy may answer with HTML, or quote the URL and with it the token.
      const description = String(parsed?.description ?? `HTTP ${answer.status}`).replaceAll(token, "[token]");
      const retryAfter = Number(parsed?.parameters?.retry_after) || undefined;
      return { kind: "error", status: answer.status, description: description.slice(0, 300), retryAfter };
    },
    async fetchFile(token, path, signal) {
      try {
        const url = `${root}/file/bot${token}/${path.split("/").map(encodeURIComponent).join("/")}`;
        const { statusCode, body } = await request(url, { dispatcher: agent, signal });
        if (statusCode === 200) return body;
        await body.dump();
        return { reason: `HTTP ${statusCode}` };
      } catch (error) {
        // The URL holds the token, so only the kind of error is passed on.
        return { reason: (error as Error).name };
      }
    },
    close: () => agent.destroy(),
  };
}

interface Envelope {
  ok?: unknown;
  result?: unknown;
  description?: unknown;
  parameters?: { retry_after?: unknown };
}

function parse(body: Buffer): Envelope | undefined {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}
