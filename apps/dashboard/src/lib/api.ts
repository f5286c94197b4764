import type { ErrorObject } from "@switchboard/shared/contract/service-error";
import { ROOT } from "./router.ts";

type Query = Record<string, string | number | boolean | string[] | undefined>;

export interface Page<T> {
  data: T[];
  has_more: boolean;
}

/** A refusal in the API's shape. Its status is 0 when no answer came. */
export class ApiError extends Error {
  readonly status: number;
  readonly error: Partial<ErrorObject>;

  constructor(status: number, error: Partial<ErrorObject>) {
    super(error.message ?? `The server answered ${status}. Try again in a moment.`);
    this.status = status;
    this.error = error;
  }
}

let session: { token?: string; onEnd?: () => void } = {};

/** Gives writes their CSRF token, and says what to do when the server no longer knows the session. */
export function attachSession(token: string | undefined, onEnd: () => void): void {
  session = { token, onEnd };
}

/** Whether the same request may well work in a moment. */
export const isPassing = (error: unknown) =>
  error instanceof ApiError && (error.status < 400 || error.status === 429 || error.status >= 500);

interface Options {
  body?: unknown;
  signal?: AbortSignal;
  headers?: Record<string, string>;
}

export async function request<T>(method: string, url: string, { body, signal, ...more }: Options = {}): Promise<T> {
  const headers = new Headers(more.headers);
  if (method !== "GET" && session.token) headers.set("dashboard-token", session.token);
  const isJson = body !== undefined && !(body instanceof FormData);
  if (isJson) headers.set("content-type", "application/json");
  const init = { method, headers, signal, body: isJson ? JSON.stringify(body) : (body as FormData | undefined) };
  const response = await fetch(url, init).catch(() => {
    throw new ApiError(0, { message: "The server cannot be reached. Check your connection and try again." });
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && (answer !== undefined || response.status === 204)) return answer;
  if (response.status === 401 && session.token) session.onEnd?.();
  throw new ApiError(response.status, answer?.error ?? {});
}

export function createClient(prefix: string) {
  function url(path: string, query: Query = {}): string {
    const pairs = Object.entries(query).flatMap(([name, value]) =>
      value === undefined || value === "" ? [] : [value].flat().map((each) => [name, String(each)]),
    );
    return `${ROOT}/api${prefix}${path}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ""}`;
  }
  return {
    url,
    get: <T>(path: string, query?: Query, signal?: AbortSignal) => request<T>("GET", url(path, query), { signal }),
    post: <T>(path: string, body: unknown = {}, query?: Query) => request<T>("POST", url(path, query), { body }),
    patch: <T>(path: string, body: unknown) => request<T>("PATCH", url(path), { body }),
    delete: <T>(path: string, query?: Query) => request<T>("DELETE", url(path, query)),
  };
}
export type Client = ReturnType<typeof createClient>;

export const api = createClient("");
