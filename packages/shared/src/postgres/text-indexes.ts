import type { Database, Queryable } from "./database.ts";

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
