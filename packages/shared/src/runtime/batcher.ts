import { isContention, isOutage } from "../postgres/database.ts";
import { groupBy } from "../util/collections.ts";

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

interface BatcherOptions<Item, Result> {
  /** Handles a batch, and gives one result for each item, in order. */
  run(items: Item[]): Promise<Result[]>;
  /** Whose locks an item needs, which is usually its app. With it, a batch that fails is tried again in parts. */
  ownerOf?(item: Item): string;
  maxItems?: number;
}

export type Batcher<Item, Result> = (item: Item) => Promise<Result>;

/** Half of a process's connections to Postgres, so that the parts of a failed batch leave some for other work. */
const PARTS_AT_ONCE = 5;

/** Whatever arrives while one batch runs is the next batch, so a lone item waits for no timer. */
export function createBatcher<Item, Result>(options: BatcherOptions<Item, Result>): Batcher<Item, Result> {
  const { run, ownerOf, maxItems = 500 } = options;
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
      // After a wait for a lock each owner tries alone, so one frozen worker stalls one owner. After any other fault
      // but an outage each half tries alone, and so on down to the bad item, which alone fails.
      const parts = groupBy(batch, ({ item }, index) =>
        isContention(error) ? ownerOf?.(item) : ownerOf && !isOutage(error) && index < batch.length / 2,
      );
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
