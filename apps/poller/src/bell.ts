import { pause } from "@switchboard/shared/util/async";

/** Ends a wait early. A ring that comes between two waits is kept for the next. */
export class Bell {
  #rung = new AbortController();

  ring(): void {
    this.#rung.abort();
  }

  /** Gives whether it was rung. */
  async wait(ms: number): Promise<boolean> {
    const { signal } = this.#rung;
    await pause(ms, signal);
    if (signal.aborted) this.#rung = new AbortController();
    return signal.aborted;
  }
}
