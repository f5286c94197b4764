import { post } from "@switchboard/shared/util/http";
import { Agent } from "undici";

export type BotApiFailure =
  | { kind: "error"; status: number; description: string; retryAfter?: number }
  /** No usable answer. Unless `written`, Telegram never saw the call. */
  | { kind: "lost"; reason: string; written: boolean };

type BotApiAnswer<T> = { kind: "ok"; result: T } | BotApiFailure;

export interface BotApi {
  call<T>(token: string, method: string, body: object, limits: CallLimits): Promise<BotApiAnswer<T>>;
  close(): Promise<void>;
}

interface CallLimits {
  signal: AbortSignal;
  timeoutMs: number;
}

const HEADERS = { "content-type": "application/json" };
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

export function createBotApi(root: string): BotApi {
  // A call written to a connection that the server is just closing has an unknown outcome, so we close first.
  const agent = new Agent({ connect: { timeout: 10_000 }, keepAliveTimeout: 4000, keepAliveMaxTimeout: 30_000 });
  return {
    async call<T>(token: string, method: string, body: object, limits: CallLimits): Promise<BotApiAnswer<T>> {
      const url = new URL(`${root}/bot${token}/${method}`);
      const { signal, timeoutMs } = limits;
      const call = { url, headers: HEADERS, body: JSON.stringify(body), maxBytes: MAX_ANSWER_BYTES, signal, timeoutMs };
      const answer = await post(agent, call);
      if (!answer.ok) return { kind: "lost", reason: answer.code, written: answer.written };

      const parsed = parse(answer.body);
      if (parsed?.ok === true && parsed.result != null) return { kind: "ok", result: parsed.result as T };
      if (answer.status < 300) return { kind: "lost", reason: "an answer that is not the Bot API's", written: true };
      // A proxy may answer with HTML, or quote the URL and with it the token.
      const description = String(parsed?.description ?? `HTTP ${answer.status}`).replaceAll(token, "[token]");
      const retryAfter = Number(parsed?.parameters?.retry_after) || undefined;
      return { kind: "error", status: answer.status, description: description.slice(0, 300), retryAfter };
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
