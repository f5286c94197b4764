import { randomUUID } from "node:crypto";
import { MINUTE } from "../contract/limits.ts";
import type { Database } from "../store/database.ts";
import type { Transaction } from "../store/transaction.ts";
import { groupBy } from "../util/collections.ts";
import type { Head } from "./claim.ts";
import { insertItems, insertLanes } from "./enqueue.ts";
import type { Lane } from "./names.ts";

// A worker that adds items itself can make their lanes already claimed, and keep what it knows of them.
// That spares the wake-up, the claim and the load.

export interface OwnEntry<Item, Job> {
  lane: Lane;
  item: Item;
  /** What the handler's `load` would give, if that is known. */
  job?: Job;
}

interface HeadStart<Item, Job> {
  /** The lanes that were made under the claim. */
  begun: { head: Head<Item>; job: Job | undefined }[];
  /** Lanes that were there already. */
  joined: Lane[];
  /** Those of them for which a slot was taken. */
  unused: Lane[];
  /** Lanes that were made with no slot free. */
  unclaimed: Lane[];
}

/** Enqueues like `enqueue`, and claims each new lane for which `takeSlot` has a slot. Read `outcome` after the commit. */
export function enqueueClaimed<Item, Job>(
  tx: Transaction,
  entries: OwnEntry<Item, Job>[],
  owner: string,
  takeSlot: (lane: Lane) => boolean,
) {
  const token = randomUUID();
  const lanes = [...groupBy(entries, ({ lane }) => lane.name).values()].map((own) => {
    const [first] = own;
    return { first, last: own.length === 1, hasSlot: takeSlot(first.lane) };
  });
  const made = lanes.map(({ first: { lane }, hasSlot }) => (hasSlot ? Object.assign({ owner, token }, lane) : lane));
  const written = tx.sql.batch([insertLanes(tx, made), insertItems(tx, entries)]);
  tx.send(written);

  async function outcome(): Promise<HeadStart<Item, Job>> {
    const [created, items] = await written;
    const names = new Set(created.map(({ name }) => name));
    const positions = new Map(entries.map((entry, index) => [entry, items[index]?.position ?? null]));
    const start: HeadStart<Item, Job> = { begun: [], joined: [], unused: [], unclaimed: [] };
    for (const { first, last, hasSlot } of lanes) {
      const { lane, item, job } = first;
      const position = positions.get(first) ?? null;
      if (!names.has(lane.name)) {
        start.joined.push(lane);
        if (hasSlot) start.unused.push(lane);
      } else if (hasSlot) start.begun.push({ head: { lane, token, position, item, last, interrupted: false }, job });
      else start.unclaimed.push(lane);
    }
    return start;
  }
  return { token, slotted: lanes.flatMap(({ first, hasSlot }) => (hasSlot ? first : [])), outcome };
}

/** A commit can still land after its connection is lost, so one look is not enough. */
const WATCHED_MS = 5 * MINUTE;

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
