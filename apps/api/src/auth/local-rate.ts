import type { Clock } from "@switchboard/shared/runtime/clock";

const MAX_NAMES = 50_000;

export type LocalRate = ReturnType<typeof createLocalRate>;

/** A rate limit that one process keeps in memory, for floods of things that cost less than asking Redis would. */
export function createLocalRate(clock: Clock, limit: number, windowMs: number) {
  const windows = new Map<string, { closes: number; used: number }>();

  /** How long `name` must wait, which is 0 unless it is past the limit. */
  function waitMs(name: string): number {
    const window = windows.get(name);
    return window && window.used > limit ? Math.max(0, window.closes - clock.now()) : 0;
  }

  /** Counts a use, and gives `waitMs`. */
  function count(name: string, cost = 1): number {
    const now = clock.now();
    const window = windows.get(name);
    if (window && window.closes > now) window.used += cost;
    else {
      if (windows.size >= MAX_NAMES) windows.clear();
      windows.set(name, { closes: now + windowMs, used: cost });
    }
    return waitMs(name);
  }

  return { count, waitMs };
}
