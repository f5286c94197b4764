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
  regroup?(error: unknown, item: Item, index: number): string | undefined;
  maxItems?: number;
  /** While every waiting item `canWait`, batches start at least `ms` apart. After a pause, the first starts at once. */
  patience?: { ms: number; canWait(item: Item): boolean };
}

export interface Batcher<Item, Result> {
  (item: Item): Promise<Result>;
  /** Asks `canWait` again of the items that wait. */
  reconsider(): void;
}

/** Whatever arrives while one batch runs is the next batch, so a lone item waits for no timer. */
export function createBatcher<Item, Result>(options: BatcherOptions<Item, Result>): Batcher<Item, Result> {
  const { run, regroup, patience, maxItems = 500 } = options;
  const queue: Waiting<Item, Result>[] = [];
  let draining = false;
  let lastStart = Number.NEGATIVE_INFINITY;
  let pressed = false;
  let stopWaiting: (() => void) | undefined;

  async function drain() {
    while (queue.length > 0) {
      const waitMs = patience && !pressed ? lastStart + patience.ms - performance.now() : 0;
      if (waitMs > 0) await gather(waitMs);
      lastStart = performance.now();
      pressed = queue.length > maxItems;
      await attempt(queue.splice(0, maxItems));
      // Lets the callers just answered, and any I/O that is ready, join the next batch.
      await new Promise(setImmediate);
    }
    draining = false;
  }

  function gather(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      stopWaiting = () => {
        clearTimeout(timer);
        setImmediate(resolve);
      };
    });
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

  function pressFor(item: Item) {
    if (!patience || pressed || patience.canWait(item)) return;
    pressed = true;
    stopWaiting?.();
  }

  function reconsider() {
    for (const { item } of queue) pressFor(item);
  }

  const add = (item: Item) =>
    new Promise<Result>((resolve, reject) => {
      queue.push({ item, resolve, reject });
      pressFor(item);
      if (draining) return;
      draining = true;
      setImmediate(drain);
    });
  return Object.assign(add, { reconsider });
}
