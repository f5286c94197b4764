import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ClaimedItem } from "./claim.ts";
import type { Lane, LaneKind } from "./names.ts";
import type { Slots } from "./ready-lanes.ts";

/** What acting on a head came to. The item is finished unless the step has `retryAt` or `more`. */
export interface Step<Outcome> {
  /** Recorded only if the claim still holds and the item is still there. */
  outcome?: Outcome;
  /** The item stays at the head, and the lane rests until then. */
  retryAt?: number;
  /** With `retryAt`: the lane waits on purpose, for an ack or the end of a burst, and so counts as no backlog. */
  rests?: boolean;
  /** The item stays at the head, and is acted on again as soon as the outcome is recorded. */
  more?: boolean;
  /** The item stays marked as `interrupted`: whether its call worked is not known yet. */
  inDoubt?: boolean;
  /** Counts as if `act` had thrown this, except that the outcome is recorded. */
  fault?: Error;
}

/** What a worker gives its handler along with a job. */
export interface LaneContext<Item, Job> {
  head: ClaimedItem<Item>;
  /** Aborts when a stop has run out of time. */
  signal: AbortSignal;
  /** Whether the claim is surely still this worker's, so that a call may be written. Ask again after a wait. */
  holds(): boolean;
  /** The job as it is stored now. */
  reload(): Promise<Job | undefined>;
}

export interface LaneHandler<Item, Job, Outcome> {
  kind: LaneKind;
  slots: Slots;
  /** Reads what each item needs, in order. An item that has no job any more is dropped. */
  load(sql: Queryable, items: Item[], lanes: Lane[]): Promise<(Job | undefined)[]>;
  /** Restores a job that a wake-up carried as JSON. Only for work that may be done twice: see `reservations.ts`. */
  unpack?(job: Job): Job;
  /** Checks, with `tx.write`, what jobs that were made earlier in this transaction go by. Gives those to load after all. */
  outdated?(tx: Transaction, jobs: Job[]): () => Promise<Job[]>;
  act(job: Job, context: LaneContext<Item, Job>): Promise<Step<Outcome>>;
  /** Takes the locks that `record` will need and that come before a lane's. */
  lockFirst?(tx: Transaction, outcomes: Outcome[]): Promise<void>;
  record(tx: Transaction, outcomes: Outcome[]): Promise<void>;
  /** Whether a call was made for an outcome that cannot be recorded. By default it is assumed. */
  madeCall?(outcome: Outcome): boolean;
  /** Shows an item's app that it is set aside. If this throws, the item is set aside without it. */
  setAside?(tx: Transaction, item: Item): Promise<void>;
}
