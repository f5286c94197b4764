import type { Logger, WebAPICallResult } from "@slack/web-api";
import { HOUR, MIB, SECOND } from "@switchboard/shared/contract/limits";
import { callHttp, toResponse } from "@switchboard/shared/util/http";
import { Agent } from "undici";
import { isTurnedAway, textOf } from "../untrusted.ts";

export interface Tokens {
  bot_token: string;
  app_token: string;
}

export const readTokens = (credentials: string): Tokens => JSON.parse(credentials);

export type SlackFailure =
  | { kind: "error"; error: string; needed?: string }
  | { kind: "limited"; waitMs: number }
  /** No usable answer. Unless `written`, Slack never saw the call. */
  | { kind: "lost"; reason: string; written: boolean };

type Answer<T> = { kind: "ok"; result: T & WebAPICallResult } | SlackFailure;

export type Call = <T = object>(method: string, fields?: object) => Promise<Answer<T>>;

const TIMEOUT_MS = 20_000;
const quiet = () => {};

/** The libraries would log what people write. */
export const SILENT = {
  debug: quiet,
  info: quiet,
  warn: quiet,
  error: quiet,
  setLevel: quiet,
  setName: quiet,
  getLevel: () => "error",
} as Logger;

export type WebApi = ReturnType<typeof createWebApi>;

export function createWebApi(rootFor: (token: string) => string) {
  // A call written to a connection that the server is just closing has an unknown outcome, so we close first.
  const agent = new Agent({ connect: { timeout: 10_000 }, keepAliveTimeout: 4000, keepAliveMaxTimeout: 30_000 });

  /** Each call is made once. The library's own retries could double a post. */
  const as =
    (token: string, signal: AbortSignal, mayWrite?: () => boolean): Call =>
    async <T>(method: string, fields: object = {}): Promise<Answer<T>> => {
      const { WebClient, WebAPIPlatformError, WebAPIRateLimitedError } = await import("./library.ts");
      let lost: SlackFailure = { kind: "lost", reason: "an answer that is not Slack's", written: true };
      async function fetch(url: string | URL, init: { headers?: Record<string, string>; body?: unknown } = {}) {
        const request = { url: new URL(url), headers: init.headers ?? {}, body: String(init.body) };
        const answer = await callHttp(agent, {
          ...request,
          signal,
          mayWrite,
          timeoutMs: TIMEOUT_MS,
          maxBytes: 32 * MIB,
        });
        if (!answer.ok) lost = { kind: "lost", reason: answer.code, written: answer.written };
        else if (answer.status !== 200)
          lost = { kind: "lost", reason: `HTTP ${answer.status}`, written: !isTurnedAway(answer.status) };
        // The library would give a proxy's page as the name of an error.
        else JSON.parse(answer.body.toString());
        return toResponse(answer);
      }
      const client = new WebClient(token, {
        slackApiUrl: rootFor(token),
        fetch,
        logger: SILENT,
        retryConfig: { retries: 0 },
        rejectRateLimitedCalls: true,
      });
      try {
        return { kind: "ok", result: (await client.apiCall(method, { ...fields })) as T & WebAPICallResult };
      } catch (error) {
        if (error instanceof WebAPIRateLimitedError)
          return { kind: "limited", waitMs: Math.min(Math.max(error.retryAfter, 1) * SECOND, HOUR) };
        const data: { error?: unknown; needed?: unknown } = error instanceof WebAPIPlatformError ? error.data : {};
        return typeof data.error === "string" && /^\w{1,100}$/.test(data.error)
          ? { kind: "error", error: data.error, needed: textOf(data.needed) }
          : lost;
      }
    };

  return {
    as,
    agent,
    rootFor,
    /** The token goes with a download, so only Slack's own hosts are asked. */
    isOwn(token: string, address: string): boolean {
      const url = URL.canParse(address) ? new URL(address) : undefined;
      return (
        url?.origin === new URL(rootFor(token)).origin ||
        (url?.protocol === "https:" && /\.slack(-gov)?\.com$/.test(url.hostname))
      );
    },
  };
}
