import { groupBy } from "./collections.ts";

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

export interface BatcherOptions<Item, Result> {
  /** Handles a batch, and gives one result for each item, in order. */
  run(items: Item[]): Promise<Result[]>;
  /** Names the part of a failed batch that an item is tried again with. Without a name the batch fails whole. */
  regroup?(error: unknown, item: Item, index: number, size: number): string | undefined;
  maxItems?: number;
}

export type Batcher<Item, Result> = (item: Item) => Promise<Result>;

/** Half of a process's connections to Postgres, so that the parts of a failed batch leave some for other work. */
const PARTS_AT_ONCE = 5;

/** Whatever arrives while one batch runs is the next batch, so a lone item waits for no timer. */
export function createBatcher<Item, Result>(options: BatcherOptions<Item, Result>): Batcher<Item, Result> {
  const { run, regroup, maxItems = 500 } = options;
  const queue: Waiting<Item, Result>[] = [];
  let isRunning = false;

  async function runBatches() {
    while (queue.length > 0) {
      await settle(queue.splice(0, maxItems));
      // Lets the callers just answered, and any I/O that is ready, join the next batch.
      await new Promise(setImmediate);
    }
    isRunning = false;
  }

  async function settle(batch: Waiting<Item, Result>[]): Promise<void> {
    const parts = await attempt(batch);
    const running = new Set<Promise<void>>();
    while (parts.length > 0 || running.size > 0) {
      for (const part of parts.splice(0, PARTS_AT_ONCE - running.size)) {
        const tried = attempt(part).then((smaller) => {
          parts.push(...smaller);
          running.delete(tried);
        });
        running.add(tried);
      }
      await Promise.race(running);
    }
  }

  /** Gives the parts that are to be tried again. */
  async function attempt(batch: Waiting<Item, Result>[]): Promise<Waiting<Item, Result>[][]> {
    try {
      const results = await run(batch.map(({ item }) => item));
      for (const [index, { resolve }] of batch.entries()) resolve(results[index] as Result);
    } catch (error) {
      const parts = groupBy(batch, ({ item }, index) => regroup?.(error, item, index, batch.length));
      if (parts.size > 1) return [...parts.values()];
      for (const { reject } of batch) reject(error);
    }
    return [];
  }

  return (item) =>
    new Promise<Result>((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (isRunning) return;
      isRunning = true;
      setImmediate(runBatches);
    });
}
