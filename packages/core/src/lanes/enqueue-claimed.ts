import { randomUUID } from "node:crypto";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { type Database, isWrongAssumption } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy } from "@switchboard/shared/util/collections";
import type { ClaimedItem } from "./claim.ts";
import { addItems, wake } from "./enqueue.ts";
import type { Lane } from "./names.ts";

/** A commit can still land after its connection is lost, so one look is not enough. */
const WATCHED_MS = 5 * MINUTE;

// A worker that adds items itself can make their lanes already claimed, and keep what it knows of them.
// That spares the wake-up, the claim and the load.

export interface OwnEntry<Item, Job> {
  lane: Lane;
  item: Item;
  /** What the handler's `load` would give, if that is known. */
  job?: Job;
}

interface Claimant<Item, Job> {
  owner: string;
  takeSlot(lane: Lane): boolean;
  freeSlot(lane: Lane): void;
  /** Without a job, the worker loads one. */
  start(head: ClaimedItem<Item>, job: Job | undefined): void;
  outdated?: (tx: Transaction, jobs: Job[]) => () => Promise<Job[]>;
  doubtful: DoubtfulClaims;
}

/** A job that was read longer ago than this, by a transaction that had to wait, is loaded again. */
const FRESH_JOB_MS = 250;

/** Enqueues like `enqueue`, and starts on each new lane that gets a slot. Resolves once the transaction has ended. */
export function enqueueClaimed<Item, Job>(
  tx: Transaction,
  entries: OwnEntry<Item, Job>[],
  { owner, takeSlot, freeSlot, start, outdated, doubtful }: Claimant<Item, Job>,
): Promise<void> {
  const token = randomUUID();
  const firsts = [...groupBy(entries, ({ lane }) => lane.name).values()].map(([first]) => first);
  const slotted = new Set(firsts.filter(({ lane }) => takeSlot(lane)));
  const given = entries.map((entry) => (slotted.has(entry) ? { lane: entry.lane, item: entry.item, token } : entry));
  const written = addItems(tx, given, owner);
  const jobs = [...slotted].flatMap(({ job }) => (job === undefined ? [] : [job]));
  // After the lanes' locks, so that it sees what their last holder changed.
  const checking = jobs.length > 0 ? outdated?.(tx, jobs) : undefined;

  async function committed() {
    const made = await written();
    const stale = new Set<Job | undefined>(tx.runtime.clock.now() - tx.now < FRESH_JOB_MS ? await checking?.() : jobs);
    for (const { lane, item, job } of slotted) {
      const position = made[lane.name];
      if (position) start({ lane, token, position, item, interrupted: false }, stale.has(job) ? undefined : job);
      else freeSlot(lane);
    }
    const unclaimed = firsts.flatMap((first) => (made[first.lane.name] && !slotted.has(first) ? first.lane : []));
    await wake(tx.runtime, unclaimed);
  }

  function failed(error: unknown) {
    const lanes = [...slotted].map(({ lane }) => lane);
    if (!isWrongAssumption(error)) doubtful.add(token, lanes);
    for (const lane of lanes) freeSlot(lane);
  }

  return new Promise((resolve) => {
    tx.afterCommit(async () => resolve(committed()));
    tx.afterFailure((error) => resolve(failed(error)));
  });
}

/** Claims from transactions that failed. If one committed after all, nobody works its lanes until they are freed here. */
export class DoubtfulClaims {
  readonly #claims = new Map<string, { lanes: Lane[]; until: number }>();

  add(token: string, lanes: Lane[]): void {
    if (lanes.length > 0) this.#claims.set(token, { lanes, until: performance.now() + WATCHED_MS });
  }

  async free(sql: Database): Promise<void> {
    const claims = [...this.#claims];
    if (claims.length === 0) return;
    const lookedAt = performance.now();
    const names = claims.flatMap(([, { lanes }]) => lanes.map(({ name }) => name));
    await sql`
      update lanes set owner = null, token = null where name = any(array(
        select name from lanes where name = any(${names}::text[]) and token = any(${claims.map(([token]) => token)}::text[])
        for no key update skip locked))`;
    for (const [token, { until }] of claims) if (lookedAt > until) this.#claims.delete(token);
  }
}
