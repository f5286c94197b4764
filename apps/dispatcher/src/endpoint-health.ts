const HEALTHY_SLOTS = 256;
const FAILING_SLOTS = 4;
const FAILURES_IN_A_ROW = 16;
const MAX_TRACKED = 10_000;

/** An endpoint that fails in every conversation gets few slots until it succeeds, and so holds up nobody else. */
export class EndpointHealth {
  readonly #failing = new Map<string, Set<string>>();

  slots(endpoint: string): number {
    return (this.#failing.get(endpoint)?.size ?? 0) >= FAILURES_IN_A_ROW ? FAILING_SLOTS : HEALTHY_SLOTS;
  }

  succeeded(endpoint: string): void {
    this.#failing.delete(endpoint);
  }

  failed(endpoint: string, lane: string): void {
    // Deleted endpoints never succeed again.
    if (this.#failing.size >= MAX_TRACKED) this.#failing.clear();
    const lanes = this.#failing.get(endpoint) ?? new Set();
    if (lanes.size < FAILURES_IN_A_ROW) lanes.add(lane);
    this.#failing.set(endpoint, lanes);
  }
}
