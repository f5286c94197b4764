import { GraphError } from "./errors.ts";

const PER_SECOND = 80;
const PAIR_INTERVAL_MS = 6_000;
const PAIR_BURST = 45;

/** Meta's published rates. They start afresh with the simulator. */
export class RateLimits {
  readonly #now: () => number;
  readonly #recentSends = new Map<string, number[]>();
  /** Until when a burst has borrowed each pair's quota. */
  readonly #borrowedUntil = new Map<string, number>();

  constructor(now: () => number) {
    this.#now = now;
  }

  admit(numberId: string, address: string): void {
    const now = this.#now();
    const recent = (this.#recentSends.get(numberId) ?? []).filter((at) => at > now - 1000);
    if (recent.length >= PER_SECOND) throw new GraphError(130429, "Cloud API message throughput has been reached.");
    const pair = `${numberId}/${address}`;
    const until = Math.max(this.#borrowedUntil.get(pair) ?? 0, now) + PAIR_INTERVAL_MS;
    if (until - now > PAIR_BURST * PAIR_INTERVAL_MS) throw new GraphError(131056, "Too many messages to this person.");
    this.#recentSends.set(numberId, [...recent, now]);
    this.#borrowedUntil.set(pair, until);
  }
}
