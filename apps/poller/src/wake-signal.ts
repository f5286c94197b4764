import { pause } from "@switchboard/shared/util/async";

/** Ends a wait early. A wake-up that comes between two waits is kept for the next. */
export class WakeSignal {
  #woken = new AbortController();

  wake(): void {
    this.#woken.abort();
  }

  /** Gives whether it was woken. */
  async wait(ms: number): Promise<boolean> {
    const { signal } = this.#woken;
    await pause(ms, signal);
    if (signal.aborted) this.#woken = new AbortController();
    return signal.aborted;
  }
}
