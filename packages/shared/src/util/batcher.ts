import { groupBy } from "./collections.ts";

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

interface BatcherOptions<Item, Result> {
  /** Handles a batch, and gives one result for each item, in order. */
  run(items: Item[]): Promise<Result[]>;
  /** Names the part of a failed batch that an item is tried again with. Without a name the batch fails whole. */
  regroup?(error: unknown, item: Item, index: number): string | undefined;
  maxItems?: number;
}

export type Batcher<Item, Result> = (item: Item) => Promise<Result>;

/** Whatever arrives while one batch runs is the next batch, so a lone item waits for no timer. */
export function createBatcher<Item, Result>(options: BatcherOptions<Item, Result>): Batcher<Item, Result> {
  const { run, regroup, maxItems = 500 } = options;
  const queue: Waiting<Item, Result>[] = [];
  let draining = false;

  async function drain() {
    while (queue.length > 0) {
      await attempt(queue.splice(0, maxItems));
      // Lets the callers just answered, and any I/O that is ready, join the next batch.
      await new Promise(setImmediate);
    }
    draining = false;
  }

  async function attempt(batch: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await run(batch.map(({ item }) => item));
      for (const [index, { resolve }] of batch.entries()) resolve(results[index] as Result);
    } catch (error) {
      const parts = groupBy(batch, ({ item }, index) => regroup?.(error, item, index));
      if (parts.size === 1) for (const { reject } of batch) reject(error);
      else await Promise.all([...parts.values()].map(attempt));
    }
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (draining) return;
      draining = true;
      setImmediate(drain);
    });
}
