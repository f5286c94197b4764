import { errors } from "@switchboard/shared/contract/errors";
import type { PendingQuery } from "postgres";
import { MAX_PAGES_BYTES, SMALL_PAGE_BYTES } from "./limits.ts";

/** How the rows of a list whose items can be large are held. */
export interface Weighing<Row, Item> {
  /** Aborts when the answer has been sent, or given up. */
  answered(): AbortSignal;
  /** What is kept of a row. */
  present(row: Row): Item;
  bytes(item: Item): number;
}

export type PageRoom = ReturnType<typeof createPageRoom>;

/** A hundred long messages make a page of tens of megabytes, and a few of those at once would fill the heap. */
export function createPageRoom(room = MAX_PAGES_BYTES) {
  let taken = 0;

  return async function collect<Row extends object, Item>(
    query: PendingQuery<Row[]>,
    { answered, present, bytes }: Weighing<Row, Item>,
  ): Promise<Item[]> {
    let items: Item[] | undefined = [];
    let size = 0;
    let own = 0;
    const release = () => {
      taken -= own;
      own = 0;
    };

    try {
      await query.forEach((row) => {
        if (!items) return;
        const item = present(row as Row);
        items.push(item);
        size += bytes(item);
        const more = Math.max(0, size - SMALL_PAGE_BYTES) - own;
        taken += more;
        own += more;
        // A page that is alone may be of any size, and one that gives way makes room for the others at once.
        if (more === 0 || taken <= room || taken === own) return;
        items = undefined;
        release();
      });
    } catch (error) {
      release();
      throw error;
    }
    if (!items) throw errors.unavailable();
    const signal = own > 0 ? answered() : undefined;
    if (signal?.aborted) release();
    else signal?.addEventListener("abort", release, { once: true });
    return items;
  };
}
