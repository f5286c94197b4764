/** The part of the web's WebSocket that the stream uses. The `ws` package has it too. */
export interface Socket {
  send(data: string): void;
  close(code?: number): void;
  /** Where there is one, it frees a dead connection without waiting for an answer. */
  terminate?(): void;
  addEventListener(type: "open" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
}

export interface Patience {
  /** For each attempt, on top of a list's `wait`. Default 30,000, and ten times as long for an upload. */
  timeoutMs?: number;
  /** Attempts after the first. Default 4. */
  maxRetries?: number;
  /** A longer `retry_after` is thrown, not waited for. Default 60. */
  maxRetryAfterSeconds?: number;
}

export interface ClientOptions extends Patience {
  /** Default `SWITCHBOARD_URL`, or else `http://127.0.0.1:8080`. */
  url?: string;
  /** Default `SWITCHBOARD_KEY`. Sandbox keys and the device flow need none. */
  key?: string;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  WebSocket?: new (url: string, protocols: string[]) => Socket;
}

export interface RequestOptions extends Patience {
  signal?: AbortSignal;
  /** Default a random one, which the call's own retries share. Give your own to cover a restart too. */
  idempotencyKey?: string;
}

export type Settings = Required<Patience> & Pick<ClientOptions, "key" | "fetch" | "WebSocket"> & { url: string };

function fromEnvironment(name: string): string | undefined {
  try {
    return (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env[name] || undefined;
  } catch {
    // Deno throws when it has no permission to look.
    return undefined;
  }
}

function readUrl(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new TypeError("The Switchboard URL must start with http:// or https://, and hold no user or password.");
  }
  return url.origin + url.pathname.replace(/(\/v1)?\/*$/, "");
}

export function readSettings(options: ClientOptions): Settings {
  const key = (options.key ?? fromEnvironment("SWITCHBOARD_KEY"))?.trim() || undefined;
  // Checked here because fetch and WebSocket would quote the key in their own errors.
  if (key && !/^[\w-]+$/.test(key)) {
    throw new TypeError("The API key is malformed: look for quotes, spaces or line breaks copied along with it.");
  }
  return {
    ...options,
    key,
    url: readUrl(options.url ?? fromEnvironment("SWITCHBOARD_URL") ?? "http://127.0.0.1:8080"),
    timeoutMs: options.timeoutMs ?? 30_000,
    maxRetries: options.maxRetries ?? 4,
    maxRetryAfterSeconds: options.maxRetryAfterSeconds ?? 60,
  };
}
