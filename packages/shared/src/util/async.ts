import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** An AbortController that any number of calls may listen to. */
export function sharedAbort(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Waits, but no longer than until `signal` aborts. Never throws. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/** Waits for `work` to end either way, for `ms` at most. */
export async function within(ms: number, work: Promise<unknown>): Promise<void> {
  const over = new AbortController();
  await Promise.race([work.catch(() => {}), pause(ms, over.signal)]);
  over.abort();
}

/** Tries until `work` succeeds, which is how workers outlive an outage. Throws only once `signal` has aborted. */
export async function persist<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<T> {
  for (let delayMs = 20; ; delayMs = Math.min(delayMs * 2, 1000)) {
    try {
      return await work();
    } catch (error) {
      signal.throwIfAborted();
      onError(error);
      await pause(delayMs, signal);
    }
  }
}

export interface Repeating {
  /** Runs the work now, or once more if it is running. */
  trigger(): void;
  stop(): Promise<void>;
}

/** Runs `work` now and `everyMs` after each run ends, never twice at once. */
export function repeat(everyMs: number, work: () => Promise<void>, onError: (error: unknown) => void): Repeating {
  let stopped = false;
  let nap = new AbortController();
  const loop = (async () => {
    while (!stopped) {
      nap = new AbortController();
      await work().catch(onError);
      await pause(everyMs, nap.signal);
    }
  })();
  return {
    trigger: () => nap.abort(),
    stop() {
      stopped = true;
      nap.abort();
      return loop;
    },
  };
}

/** Keeps count of work in flight, so that a stop can wait for it. The work handles its own errors. */
export class InFlight {
  readonly #running = new Set<Promise<unknown>>();

  get size(): number {
    return this.#running.size;
  }

  add(work: Promise<unknown>): void {
    const forget = () => this.#running.delete(work);
    this.#running.add(work);
    work.then(forget, forget);
  }

  async finished(): Promise<void> {
    while (this.#running.size > 0) await Promise.allSettled(this.#running);
  }
}
