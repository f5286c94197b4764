import type { Readable } from "node:stream";
import { storableText } from "@switchboard/shared/contract/text";
import { callHttp } from "@switchboard/shared/util/http";
import { Agent } from "undici";
import { fetchBytes } from "../fetch-bytes.ts";
import { multipart, type Upload } from "../multipart.ts";
import { amountOf, isTurnedAway, jsonOf, textOf } from "../untrusted.ts";
import { isGroupId } from "./ids.ts";

export type BotApiFailure =
  | { kind: "error"; status: number; description: string; retryAfter?: number; movedTo?: number }
  /** No usable answer. Unless `written`, Telegram never saw the call. */
  | { kind: "lost"; reason: string; written: boolean };

type BotApiAnswer<T> = { kind: "ok"; result: T } | BotApiFailure;

export interface BotApi {
  call<T>(token: string, method: string, body: object, options: CallOptions): Promise<BotApiAnswer<T>>;
  fetchFile(token: string, path: string, signal: AbortSignal): Promise<Readable | { reason: string; status?: number }>;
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
const MAX_RETRY_AFTER = 24 * 3600;

export const FOREIGN_ANSWER = { kind: "lost", reason: "an answer that is not the Bot API's", written: true } as const;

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

      const parsed = jsonOf<Envelope>(answer.body);
      if (parsed?.ok === true && parsed.result != null) return { kind: "ok", result: parsed.result as T };
      return readFailure(answer.status, parsed, token);
    },
    async fetchFile(token, path, signal) {
      const encoded = path.toWellFormed().split("/").map(encodeURIComponent).join("/");
      return fetchBytes(`${root}/file/bot${token}/${encoded}`, { dispatcher: agent, signal });
    },
    close: () => agent.destroy(),
  };
}

interface Envelope {
  ok?: unknown;
  result?: unknown;
  description?: unknown;
  parameters?: { retry_after?: unknown; migrate_to_chat_id?: unknown };
}

function readFailure(status: number, parsed: Envelope | undefined, token: string): BotApiFailure {
  if (status < 300) return FOREIGN_ANSWER;
  // A proxy's refusal says nothing of the token or the person.
  if (parsed?.ok !== false && status < 500 && ![413, 429].includes(status)) {
    return { kind: "lost", reason: `HTTP ${status}, in ${FOREIGN_ANSWER.reason}`, written: !isTurnedAway(status) };
  }
  // A proxy may quote the URL, and with it the token.
  const description = storableText(
    (textOf(parsed?.description) ?? `HTTP ${status}`).replaceAll(token, "[token]").slice(0, 300),
  );
  // A flood wait that meets an upload comes as a 400, with its seconds only in the text.
  const inText = status < 500 ? /too many requests: retry after (\d+)/i.exec(description)?.[1] : undefined;
  const seconds = amountOf(parsed?.parameters?.retry_after) || Number(inText);
  const retryAfter = Math.min(seconds, MAX_RETRY_AFTER) || undefined;
  const moved = parsed?.parameters?.migrate_to_chat_id;
  const movedTo = Number.isSafeInteger(moved) && isGroupId(Number(moved)) ? Number(moved) : undefined;
  return { kind: "error", status: inText ? 429 : status, description, retryAfter, movedTo };
}
