export interface Limit {
  count: number;
  windowMs: number;
}

/** Counts calls in sliding windows, one for each key. */
export class Rates {
  readonly #recentTimes = new Map<string, number[]>();

  /** How many seconds a call must wait to be within all these limits. Only a call that need not wait is counted. */
  wait(limits: Record<string, Limit>, now: number): number {
    const windows = Object.entries(limits).map(([key, { count, windowMs }]) => {
      const times = (this.#recentTimes.get(key) ?? []).filter((time) => time > now - windowMs);
      const blocking = times.at(-count);
      return { key, times, waitMs: blocking === undefined ? 0 : blocking + windowMs - now };
    });
    const waitMs = Math.max(...windows.map((window) => window.waitMs));
    if (waitMs === 0) for (const { key, times } of windows) this.#recentTimes.set(key, [...times, now]);
    return waitMs / 1000;
  }
}
