import type { REST, RequestMethod, RouteLike } from "@discordjs/rest";
import { HOUR, MIB, SECOND } from "@switchboard/shared/contract/limits";
import { callHttp, toResponse } from "@switchboard/shared/util/http";
import { Agent } from "undici";
import { multipart, type Upload } from "../multipart.ts";
import { isTurnedAway, textOf } from "../untrusted.ts";

export type DiscordFailure =
  | { kind: "error"; status: number; code: number; description: string }
  | { kind: "limited"; waitMs: number }
  /** No usable answer. Unless `written`, Discord never saw the call. */
  | { kind: "lost"; reason: string; written: boolean };

export type Answer<T> = { kind: "ok"; result: T } | DiscordFailure;

export type Call = <T = unknown>(
  method: `${RequestMethod}`,
  route: RouteLike,
  options?: { body?: object; query?: Record<string, string>; upload?: Upload },
) => Promise<Answer<T>>;

/** What the library has no place for, found again by a header that never leaves. */
interface Exchange {
  signal: AbortSignal;
  mayWrite?: () => boolean;
  upload?: Upload;
  lost?: DiscordFailure;
}

const EXCHANGE = "x-exchange";
const TIMEOUT_MS = 20_000;
/** An upload gets more, as if the line carried this many bytes in a millisecond. */
const SLOWEST_UPLOAD = 200;

export type Rest = ReturnType<typeof createRest>;

export function createRest(rootFor: (token: string) => string) {
  const agent = new Agent({ connect: { timeout: 10_000 }, keepAliveTimeout: 4000, keepAliveMaxTimeout: 30_000 });
  /** A client keeps its bot's rate limits, and refuses a call that would pass one. */
  const clients = new Map<string, REST>();
  const exchanges = new Map<string, Exchange>();
  let serial = 0;

  async function makeRequest(url: string, init: { method?: string; headers?: unknown; body?: unknown }) {
    const { [EXCHANGE]: id = "", "Content-Type": type, ...headers } = init.headers as Record<string, string>;
    const exchange = exchanges.get(id) as Exchange;
    const { signal, mayWrite, upload } = exchange;
    const body = typeof init.body === "string" ? init.body : undefined;
    const form = upload && multipart({ payload_json: body }, upload);
    const answer = await callHttp(agent, {
      url: new URL(url),
      method: init.method,
      headers: { ...headers, ...(form?.headers ?? (type && { "content-type": type })) },
      body: form?.body ?? body,
      timeoutMs: TIMEOUT_MS + (upload?.size_bytes ?? 0) / SLOWEST_UPLOAD,
      maxBytes: 32 * MIB,
      signal,
      mayWrite,
    });
    exchange.lost = answer.ok
      ? { kind: "lost", reason: `HTTP ${answer.status}`, written: !isTurnedAway(answer.status) || answer.status < 300 }
      : { kind: "lost", reason: answer.code, written: answer.written && (form?.isComplete() ?? true) };
    return toResponse(answer) as never;
  }

  /** Each call is made once. The library's own retries could double a post. */
  const as =
    (token: string, signal: AbortSignal, mayWrite?: () => boolean): Call =>
    async <T>(...[method, fullRoute, options = {}]: Parameters<Call>): Promise<Answer<T>> => {
      const { REST: Client, DiscordAPIError, RateLimitError } = await import("@discordjs/rest");
      const client =
        clients.get(token) ??
        new Client({ api: rootFor(token), retries: 0, rejectOnRateLimit: () => true, makeRequest });
      clients.set(token, client.setToken(token));
      const [id, exchange] = [String(++serial), { signal, mayWrite, upload: options.upload } as Exchange];
      exchanges.set(id, exchange);
      try {
        const request = {
          method: method as RequestMethod,
          fullRoute,
          body: options.body,
          query: new URLSearchParams(options.query),
        };
        return {
          kind: "ok",
          result: (await client.request({
            ...request,
            headers: { [EXCHANGE]: id },
            auth: !fullRoute.startsWith("/interactions/"),
          })) as T,
        };
      } catch (error) {
        if (error instanceof RateLimitError)
          return {
            kind: "limited",
            waitMs: Math.min(Math.max(error.retryAfter, error.timeToReset, 50) || SECOND, HOUR),
          };
        // An answer with no code is a proxy's, and says nothing of the token or the person.
        if (!(error instanceof DiscordAPIError) || typeof error.code !== "number")
          return exchange.lost ?? { kind: "lost", reason: "The call was not made", written: false };
        const description = (textOf(error.rawError && "message" in error.rawError ? error.rawError.message : "") ?? "")
          .replaceAll(token, "[token]")
          .slice(0, 300);
        return { kind: "error", status: error.status, code: error.code, description: description.toWellFormed() };
      } finally {
        exchanges.delete(id);
      }
    };

  return {
    as,
    agent,
    /** Whether an attachment's address is on Discord's own hosts. */
    isOwn(token: string, address: string): boolean {
      const url = URL.canParse(address) ? new URL(address) : undefined;
      return (
        url?.origin === new URL(rootFor(token)).origin ||
        (url?.protocol === "https:" && /\.discordapp\.(com|net)$/.test(url.hostname))
      );
    },
    close() {
      for (const client of clients.values()) {
        client.clearHashSweeper();
        client.clearHandlerSweeper();
      }
      return agent.destroy();
    },
  };
}
