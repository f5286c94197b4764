import type { PendingQuery } from "postgres";
import type { Database, Queryable } from "./database.ts";

// Planner settings for one kind of query each. They last for its transaction alone, so they hold behind a pooler too.

/**
 * For a query that takes one page of a list. Where the statistics show a long list as short, as they do for a new app,
 * the planner would read all of it and sort it. With `avoidsSort` it also takes the index that has the order, whatever it costs.
 */
export async function readInOrder<T extends object>(sql: Queryable, query: PendingQuery<T[]>, avoidsSort = false) {
  const [, found] = await sql.batch([
    sql`
      select set_config('enable_bitmapscan', 'off', true), set_config('enable_sort', ${avoidsSort ? "off" : "on"}, true),
        set_config('jit', 'off', true)`,
    query,
  ]);
  // The driver's own array outlives a batch. Left full, it keeps page after page in memory until a full collection.
  return found.splice(0);
}

/** Holds the planner to bitmap scans, which is how a GIN index is read. It would rather walk a table in order and hope for a match. */
export function withTextIndexes<T>(pool: Database, read: (sql: Queryable) => Promise<T>): Promise<T> {
  return pool.begin(async (sql) => {
    // With too little memory a bitmap keeps only pages, and every row on them would be split into words again.
    await sql`
      select set_config('enable_indexscan', 'off', true), set_config('enable_seqscan', 'off', true),
        set_config('work_mem', '64MB', true), set_config('max_parallel_workers_per_gather', '0', true)`;
    return read(sql);
  }) as Promise<T>;
}
