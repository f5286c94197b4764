import type { Database, Queryable } from "./database.ts";

/** Keeps a search on its GIN index. The planner cannot tell how rare a word is, nor what splitting a row into words costs. */
export function withTextIndexes<T>(pool: Database, read: (sql: Queryable) => Promise<T>): Promise<T> {
  return pool.begin(async (sql) => {
    // With too little memory a bitmap keeps only pages, and every row on them would be split into words again.
    await sql`
      select set_config('enable_seqscan', 'off', true),
        set_config('work_mem', '64MB', true), set_config('max_parallel_workers_per_gather', '0', true)`;
    return read(sql);
  }) as Promise<T>;
}
