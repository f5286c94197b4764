import { InFlight } from "@switchboard/shared/util/async";

/** Beyond this the events wait in the service's log, not in memory. */
const MAX_WAITING = 10_000;

/** Work that is done in order within a lane, and side by side across lanes. The work handles its own errors. */
export class Lanes {
  readonly #last = new Map<string, Promise<void>>();
  readonly #waiting = new InFlight();

  /** Resolves once there is room for more. */
  async add(lane: string, work: () => Promise<void>): Promise<void> {
    const done = (this.#last.get(lane) ?? Promise.resolve()).then(work).then(() => {
      if (this.#last.get(lane) === done) this.#last.delete(lane);
    });
    this.#last.set(lane, done);
    this.#waiting.add(done);
    if (this.#waiting.size >= MAX_WAITING) await Promise.race(this.#last.values());
  }
}
