import type { Claimed } from "@switchboard/core/turns/claim";
import type { TurnRow } from "@switchboard/core/turns/rows";
import type { Clock } from "@switchboard/shared/runtime/clock";

/** How many turns one transaction opens for the waiting claims, unless the first alone asks for more. */
const BATCH = 100;

interface Waiter {
  limit: number;
  turns: TurnRow[];
  /** Its time is up, or its client has gone. */
  isOver: boolean;
  end(error?: unknown): void;
}

/** Claims that wait on the same terms. They are served in the order that they came, a turn each and then round again. */
export class ClaimQueue {
  readonly #clock: Clock;
  readonly #claim: (limit: number) => Promise<Claimed>;
  readonly #onEmpty: () => void;
  readonly #waiters = new Set<Waiter>();
  /** Those for whom a transaction is under way. They must stay to take what it opens. */
  #serving: Waiter[] | undefined;
  #mayHaveTurns = true;
  #timer: NodeJS.Timeout | undefined;

  constructor(clock: Clock, claim: (limit: number) => Promise<Claimed>, onEmpty: () => void) {
    this.#clock = clock;
    this.#claim = claim;
    this.#onEmpty = onEmpty;
  }

  join(limit: number, waitMs: number, signal: AbortSignal): Promise<TurnRow[]> {
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        waiter.isOver = true;
        if (!this.#serving?.includes(waiter)) waiter.end();
      };
      const deadline = setTimeout(giveUp, waitMs);
      const waiter: Waiter = {
        limit,
        turns: [],
        isOver: false,
        end: (error) => {
          clearTimeout(deadline);
          signal.removeEventListener("abort", giveUp);
          this.#waiters.delete(waiter);
          if (error) reject(error);
          else resolve(waiter.turns);
          if (this.#waiters.size > 0) return;
          clearTimeout(this.#timer);
          this.#onEmpty();
        },
      };
      signal.addEventListener("abort", giveUp);
      this.#waiters.add(waiter);
      void this.#serve();
    });
  }

  wake(): void {
    this.#mayHaveTurns = true;
    void this.#serve();
  }

  async #serve(): Promise<void> {
    while (!this.#serving && this.#mayHaveTurns && this.#waiters.size > 0) {
      this.#mayHaveTurns = false;
      clearTimeout(this.#timer);
      const batch = this.#nextBatch();
      this.#serving = batch;
      let failure: unknown;
      try {
        const { turns, isFull, nextAt } = await this.#claim(batch.reduce((sum, { limit }) => sum + limit, 0));
        deal(turns, batch);
        this.#mayHaveTurns ||= isFull;
        if (nextAt) this.#timer = setTimeout(() => this.wake(), nextAt - this.#clock.now());
      } catch (error) {
        failure = error;
      }
      this.#serving = undefined;
      for (const waiter of batch) if (failure || waiter.isOver || waiter.turns.length > 0) waiter.end(failure);
    }
  }

  #nextBatch(): Waiter[] {
    const batch: Waiter[] = [];
    let size = 0;
    for (const waiter of this.#waiters) {
      size += waiter.limit;
      if (size > BATCH && batch.length > 0) break;
      batch.push(waiter);
    }
    return batch;
  }
}

function deal(turns: TurnRow[], waiters: Waiter[]): void {
  const round = [...waiters];
  for (const turn of turns) {
    const waiter = round.shift() as Waiter;
    if (waiter.turns.push(turn) < waiter.limit) round.push(waiter);
  }
}
