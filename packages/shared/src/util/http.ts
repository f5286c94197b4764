import type { Readable } from "node:stream";
import type { Dispatcher } from "undici";

export interface HttpCall {
  url: URL;
  /** By default POST. */
  method?: string;
  headers: Record<string, string>;
  body?: string | Readable;
  /** For the whole call, from connecting to the answer's last byte. */
  timeoutMs: number;
  maxBytes: number;
  signal: AbortSignal;
  /** Asked in the same tick as each write, however long the call waited for it. False ends the call unmade. */
  mayWrite?: () => boolean;
}

export type HttpResult =
  | {
      ok: true;
      status: number;
      headers: Record<string, string | string[] | undefined>;
      body: Buffer;
      truncated: boolean;
    }
  /** `code` is safe to log, unlike the error it came from. Unless `written`, the server saw nothing. */
  | { ok: false; code: string; written: boolean; status: number | undefined };

const abortsBySignal = new WeakMap<AbortSignal, Set<() => void>>();

/** Hundreds of calls share a signal, which walks all its listeners whenever one comes or goes. */
function callsUnder(signal: AbortSignal): Set<() => void> {
  const known = abortsBySignal.get(signal);
  if (known) return known;
  const aborts = new Set<() => void>();
  abortsBySignal.set(signal, aborts);
  signal.addEventListener("abort", () => {
    for (const abort of aborts) abort();
  });
  return aborts;
}

/** One request with no redirects and no retries. Never throws. */
export function callHttp(dispatcher: Dispatcher, call: HttpCall): Promise<HttpResult> {
  const { url, headers, maxBytes, signal, mayWrite } = call;
  const inFlight = callsUnder(signal);
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let status: number | undefined;
    let answered = {};
    let request: Dispatcher.DispatchController | undefined;
    let ended = false;

    const end = (result: HttpResult, hangUp: boolean) => {
      if (ended) return;
      ended = true;
      clearTimeout(timer);
      inFlight.delete(onAbort);
      resolve(result);
      if (hangUp) request?.abort(new Error("The call has ended"));
    };
    const fail = (code: string) => end({ ok: false, code, written: request !== undefined, status }, true);
    const answer = (truncated: boolean) =>
      end(
        {
          ok: true,
          status: status ?? 0,
          headers: answered,
          body: Buffer.concat(chunks, Math.min(size, maxBytes)),
          truncated,
        },
        truncated,
      );
    const onAbort = () => fail("ABORTED");
    // A body that stops short of its length is no request to the server.
    const withdraw = () => end({ ok: false, code: "WITHDRAWN", written: false, status }, true);
    async function* guarded(stream: Readable) {
      for await (const chunk of stream) {
        if (mayWrite?.() === false) return withdraw();
        yield chunk;
      }
    }
    // undici takes any async iterable, though its types name only streams.
    const body = typeof call.body === "object" ? (guarded(call.body) as unknown as Readable) : call.body;
    const timer = setTimeout(fail, call.timeoutMs, "TIMEOUT");
    if (signal.aborted) return onAbort();
    inFlight.add(onAbort);

    dispatcher.dispatch(
      { origin: url.origin, path: url.pathname + url.search, method: call.method ?? "POST", headers, body },
      {
        // undici calls this with a connected socket, just before it writes the first byte.
        onRequestStart(controller) {
          request = controller;
          if (ended) controller.abort(new Error("The call has ended"));
          else if (mayWrite?.() === false) withdraw();
        },
        onResponseStart(_, statusCode, given) {
          answered = given;
          status = statusCode;
        },
        onResponseData(_, chunk) {
          chunks.push(chunk);
          size += chunk.length;
          if (size > maxBytes) answer(true);
        },
        onResponseEnd: () => answer(false),
        onResponseError: (_, error) => fail((error as NodeJS.ErrnoException).code ?? error.name),
      },
    );
  });
}

/** For a library that expects `fetch`. Throws if there was no answer. */
export function toResponse(result: HttpResult): Response {
  if (!result.ok) throw new Error(result.code);
  const headers = Object.entries(result.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(result.body.length > 0 ? new Uint8Array(result.body) : null, { status: result.status, headers });
}
