import { isContention } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import { pause } from "@switchboard/shared/util/async";
import type { Fragment } from "postgres";

/** The most rows of one table that a transaction looks at. */
export const BATCH = 1000;

/** One run through everything that may be removed. */
export interface Pass {
  /** What was made before this time is old. */
  cutoff: number;
  /** The same as the start of a ULID, to compare ids with. */
  horizon: string;
  /** A short transaction. Gives nothing if it met a lock: the next pass takes that up. Throws once stopped. */
  batch<T>(work: (tx: Transaction) => Promise<T>): Promise<T | undefined>;
}

export function createBatches(runtime: Runtime, signal: AbortSignal, showAlive: () => Promise<void>): Pass["batch"] {
  return async (work) => {
    signal.throwIfAborted();
    await showAlive();
    const started = performance.now();
    try {
      return await transact(runtime, async (tx) => {
        // Far below Postgres's deadlock timeout, so in any conflict it is this side that gives way.
        await tx.sql`set local lock_timeout = 100`;
        return work(tx);
      });
    } catch (error) {
      if (!isContention(error)) throw error;
    } finally {
      // A backlog gets half of one connection's time.
      await pause(performance.now() - started, signal);
    }
  };
}

/** Repeats a batch that gives the number of rows it removed. False if it met a lock before the end. */
export async function repeatBatch(pass: Pass, remove: (tx: Transaction) => Promise<number>): Promise<boolean> {
  let removed: number | undefined = BATCH;
  while (removed === BATCH) removed = await pass.batch(remove);
  return removed !== undefined;
}

/** Goes through a table by its key, so that rows which must stay are looked at once a pass. */
export async function walk(
  pass: Pass,
  range: { table: string; key: string; below?: string },
  visit: (keys: string[]) => Promise<unknown>,
): Promise<void> {
  const { table, key, below = "~" } = range;
  for (let after: string | undefined = ""; after !== undefined; ) {
    const from: string = after;
    const found = await pass.batch(
      ({ sql }) => sql<{ key: string }[]>`
        select ${sql(key)} as key from ${sql(table)} where ${sql(key)} > ${from} and ${sql(key)} < ${below}
        order by 1 limit ${BATCH}`,
    );
    const keys = found?.map((row) => row.key) ?? [];
    if (keys.length > 0) await visit(keys);
    after = keys[BATCH - 1];
  }
}

/** Deletes the rows of a table that meet a condition, skipping locked ones. Only the table's owner may call this. */
export function deleteOld(pass: Pass, table: string, where: (tx: Transaction) => Fragment): Promise<boolean> {
  return deleteBatches(pass, table, (tx) => tx.sql`${where(tx)} limit ${BATCH} for update skip locked`);
}

/** Deletes every row that has one of these values in a column. False if some were locked. Only for the table's owner. */
export function deleteAll(pass: Pass, table: string, column: string, values: string[]): Promise<boolean> {
  return deleteBatches(
    pass,
    table,
    ({ sql }) => sql`${sql(column)} = any(${values}::text[]) limit ${BATCH} for update`,
  );
}

function deleteBatches(pass: Pass, table: string, choice: (tx: Transaction) => Fragment): Promise<boolean> {
  return repeatBatch(pass, async (tx) => {
    const { sql } = tx;
    // The rows are locked first, since an update would move one away from its `ctid`.
    const removed = await sql`
      delete from ${sql(table)} where ctid = any(array(select ctid from ${sql(table)} where ${choice(tx)}))`;
    return removed.count;
  });
}
