import { isContention, isOutage } from "../postgres/database.ts";
import { type Batcher, type BatcherOptions, createBatcher } from "../util/batcher.ts";

interface WriterOptions<Item, Result> extends Pick<BatcherOptions<Item, Result>, "maxItems"> {
  write(items: Item[]): Promise<Result[]>;
  /** Whose locks an item needs: usually its app's. */
  ownerOf(item: Item): string;
}

/**
 * A batcher for hot writes. After a wait for a lock each owner tries alone, so one frozen worker stalls one owner.
 * After any other fault but an outage each half tries alone, and so on down to the bad item, which alone fails.
 */
export function createWriter<Item, Result>(options: WriterOptions<Item, Result>): Batcher<Item, Result> {
  return createBatcher({
    run: options.write,
    maxItems: options.maxItems,
    regroup(error, item, index, size) {
      if (isContention(error)) return options.ownerOf(item);
      return isOutage(error) ? undefined : String(index < size / 2);
    },
  });
}
