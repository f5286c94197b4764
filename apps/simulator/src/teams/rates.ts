/** Counts calls by a key, and says how many seconds one over the limit must wait. */
export class Rates {
  readonly #times = new Map<string, number[]>();

  wait(key: string, count: number, windowMs: number, now: number): number {
    const times = (this.#times.get(key) ?? []).filter((time) => time > now - windowMs);
    const blocking = times.at(-count);
    if (blocking !== undefined) return (blocking + windowMs - now) / 1000;
    this.#times.set(key, [...times, now]);
    return 0;
  }
}
