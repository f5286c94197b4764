import { ConnectionError, SwitchboardError } from "./errors.ts";
import { API_VERSION, ROUTES } from "./generated/routes.ts";
import type { ErrorObject, Operations } from "./generated/types.ts";
import type { RequestOptions, Settings } from "./options.ts";
import { randomKey, withRetries } from "./retry.ts";
import { type Pieces, TextSource } from "./text-source.ts";

export type Name = keyof Operations;
export type Answer<N extends Name> = Operations[N]["answer"];

interface Input<N extends Name> {
  id?: string;
  query?: Operations[N]["query"];
  body?: Operations[N]["body"] | FormData | TextSource;
}

/** A repeat of these finds nothing, and would report a success as `not_found`. */
const REMOVALS: Name[] = ["eraseContact", "deleteFile", "deleteWebhookEndpoint"];

/** These are safe to repeat with no key. A claim's key would stay reserved for a minute if its wait were cut off. */
const UNKEYED: Name[] = ["claimTurns", "answerTurn", "extendTurn", "releaseTurn"];

export function searchOf(query: object = {}): string {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value !== undefined && value !== null) search.append(name, String(value));
  }
  return String(search) && `?${search}`;
}

function pathOf(name: Name, id: unknown): string {
  return ROUTES[name].path.replace("{id}", () => {
    // An empty id, or one of dots, would name another route.
    if (typeof id !== "string" || /^\.*$/.test(id)) throw new TypeError(`${name} needs an id, as a string.`);
    return encodeURIComponent(id);
  });
}

async function readJson(response: Response, url: string): Promise<unknown> {
  const { ok, status, headers } = response;
  const text = await response.text();
  let body: { error?: ErrorObject } | undefined;
  try {
    body = JSON.parse(text);
  } catch {
    // Told below, as any other answer that is not ours.
  }
  if (ok && body) return body;
  if (body?.error?.type) throw new SwitchboardError(body.error, status);
  const retryAfter = Number(headers.get("retry-after")) || undefined;
  const message = `${url} answered ${status} with no answer of the Switchboard API. Is that its address, and is it up?`;
  throw new ConnectionError("bad_answer", message, { status, retryAfter });
}

/** Makes the calls of one client. */
export class Http {
  readonly #settings: Settings;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  call<N extends Name>(name: N, input: Input<N>, options: RequestOptions = {}): Promise<Answer<N>> {
    return this.#run(name, input, options, (response) => readJson(response, this.#settings.url)) as Promise<Answer<N>>;
  }

  /** Sends `pieces` as they come. However the call ends, they are told to stop. */
  async stream(id: string, pieces: Pieces, query: Input<"streamMessage">["query"], options: RequestOptions) {
    const body = new TextSource(pieces);
    const signal = options.signal ? AbortSignal.any([options.signal, body.failed]) : body.failed;
    try {
      return await this.call("streamMessage", { id, query, body }, { ...options, signal });
    } finally {
      body.close();
    }
  }

  /** The timeout ends with the headers, since the caller reads the body at its own pace. */
  open<N extends Name>(name: N, input: Input<N>, options: RequestOptions = {}): Promise<Response> {
    return this.#run(name, input, options, async (response) => {
      if (!response.ok) await readJson(response, this.#settings.url);
      return response;
    });
  }

  async #run<N extends Name, T>(
    name: N,
    { id, query, body }: Input<N>,
    options: RequestOptions,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    const { url, key, fetch: send = fetch } = this.#settings;
    const { method, keyless, secret } = ROUTES[name];
    const target = url + pathOf(name, id) + searchOf(query);
    const isForm = body instanceof FormData;
    const idempotencyKey =
      method === "POST" ? (options.idempotencyKey ?? (UNKEYED.includes(name) ? undefined : randomKey())) : undefined;
    const headers = new Headers({ "service-version": API_VERSION });
    if (key && !keyless) headers.set("authorization", `Bearer ${key}`);
    if (idempotencyKey !== undefined) headers.set("idempotency-key", idempotencyKey);
    const isText = body instanceof TextSource;
    if (body && !isForm) headers.set("content-type", isText ? "text/plain; charset=utf-8" : "application/json");
    const request = { method, headers, body: isForm ? body : JSON.stringify(body) };
    const waitMs = Number(((query ?? body) as { wait?: number } | undefined)?.wait ?? 0) * 1000 || 0;
    const timeoutMs = waitMs + (options.timeoutMs ?? this.#settings.timeoutMs * (isForm ? 10 : 1));
    const once = secret || REMOVALS.includes(name);

    return withRetries(this.#settings, { ...options, idempotencyKey, once }, async () => {
      const overdue = new AbortController();
      let timer: ReturnType<typeof setTimeout> | undefined;
      const startTimer = () => {
        if (!overdue.signal.aborted) timer = setTimeout(() => overdue.abort(), Math.min(timeoutMs, 2 ** 31 - 1));
      };
      // A text takes as long as its writer does, so only the wait for the answer is timed.
      const streamed = isText && { body: body.open(startTimer), duplex: "half" as const };
      if (!isText) startTimer();
      const signal = options.signal ? AbortSignal.any([options.signal, overdue.signal]) : overdue.signal;
      try {
        return await read(await send(target, { ...request, ...streamed, signal }));
      } catch (cause) {
        options.signal?.throwIfAborted();
        if (cause instanceof SwitchboardError || cause instanceof ConnectionError) throw cause;
        if (signal.aborted) throw new ConnectionError("timeout", `${url} did not answer within ${timeoutMs} ms.`);
        throw new ConnectionError("network", `Nothing answers at ${url}.`, { cause });
      } finally {
        clearTimeout(timer);
        // An early answer leaves the upload open.
        if (isText) overdue.abort();
      }
    });
  }
}
