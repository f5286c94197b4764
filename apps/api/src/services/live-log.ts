import type { Position, StoredEvent } from "@switchboard/core/log/events";
import { eventsAfter } from "@switchboard/core/log/queries";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";

export interface Listener {
  /** The next events of the log: in order, with no gap and no repeat. */
  take(events: StoredEvent[]): void;
  /** The log cannot be read. */
  fail(): void;
  /** Retention removed events before the listener had them. */
  overtaken(): void;
}

/** One log's newest position in this process, and who is waiting for what comes next. */
export class LiveLog {
  readonly scope: Scope;
  /** Each listener with the last `seq` that it had when it came, which may be ahead of this log's. */
  readonly listeners = new Map<Listener, number>();
  position: Position;
  readonly #sql: Queryable;
  #filling = false;
  #fillAgain = false;

  constructor(sql: Queryable, scope: Scope, position: Position) {
    this.#sql = sql;
    this.scope = scope;
    this.position = position;
  }

  /** Takes a batch from Redis, where batches can be lost, swapped or too large. Postgres makes up for all three. */
  take(events: StoredEvent[]): void {
    const [first] = events;
    if (first && first.seq <= this.position.seq + 1) this.#emit(events);
    else void this.fill();
  }

  async fill(): Promise<void> {
    this.#fillAgain = true;
    if (this.#filling) return;
    this.#filling = true;
    try {
      while (this.#fillAgain && this.listeners.size > 0) {
        this.#fillAgain = false;
        const { events, isFull, lostUpTo } = await eventsAfter(this.#sql, this.scope, this.position);
        if (lostUpTo) this.#skipTo(lostUpTo);
        this.#emit(events);
        this.#fillAgain ||= Boolean(isFull);
      }
    } catch {
      // The hub's check of the heads tries again, and tells the listeners if Postgres stays away.
    } finally {
      this.#filling = false;
    }
  }

  #skipTo(start: Position): void {
    this.#fillAgain = true;
    if (start.seq <= this.position.seq) return;
    this.position = start;
    for (const [listener, had] of this.listeners) if (had < start.seq) listener.overtaken();
  }

  #emit(batch: StoredEvent[]): void {
    const before = this.position.seq;
    const events = batch.filter(({ seq }) => seq > before);
    const last = events.at(-1);
    if (!last) return;
    this.position = { seq: last.seq, id: last.id };
    for (const [listener, had] of this.listeners) {
      listener.take(had > before ? events.filter(({ seq }) => seq > had) : events);
    }
  }
}
