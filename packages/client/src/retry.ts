import { ConnectionError, SwitchboardError } from "./errors.ts";
import type { Patience, Settings } from "./options.ts";

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Doubles from a quarter of a second to 15, with jitter so that clients do not return all at once. */
export const backoffMs = (failures: number) => Math.min(15_000, 250 * 2 ** failures) * (0.75 + Math.random() / 4);

/** Not `crypto.randomUUID`, which a page served over plain HTTP lacks. */
export const randomKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16).padStart(8, "0")).join("");

/** Whether the same call may fare better later. */
export function isPassing(error: unknown): error is SwitchboardError | ConnectionError {
  if (error instanceof SwitchboardError) return error.retryAfter !== undefined || error.type === "api_error";
  if (!(error instanceof ConnectionError) || error.reason === "closed") return false;
  return error.status === undefined || error.status >= 500 || error.status === 429 || error.status === 408;
}

interface Policy extends Patience {
  signal?: AbortSignal;
  idempotencyKey?: string;
  /** A repeat could not give what a lost answer held. */
  once?: boolean;
}

export async function withRetries<T>(settings: Settings, policy: Policy, attempt: () => Promise<T>): Promise<T> {
  const { maxRetries = settings.maxRetries, maxRetryAfterSeconds = settings.maxRetryAfterSeconds, signal } = policy;
  for (let failures = 0; ; failures++) {
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      const isLost = error instanceof ConnectionError;
      if (isLost || error instanceof SwitchboardError) error.idempotencyKey = policy.idempotencyKey;
      if (!isPassing(error) || failures >= maxRetries || (isLost && policy.once)) throw error;
      if ((error.retryAfter ?? 0) > maxRetryAfterSeconds) throw error;
      await sleep(error.retryAfter ? error.retryAfter * 1000 : backoffMs(failures), signal);
    }
  }
}
