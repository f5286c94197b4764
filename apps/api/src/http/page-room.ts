import { errors } from "@switchboard/shared/contract/errors";
import type { Queryable } from "@switchboard/shared/store/database";
import type { Fragment } from "postgres";
import { MAX_PAGES_BYTES, SMALL_PAGE_BYTES } from "./limits.ts";

/** A list whose items can be large. */
export interface Bulky {
  columns: Fragment;
  /** The size of a row. */
  bytes: Fragment;
  /** Aborts when the answer has been sent, or given up. */
  answered(): AbortSignal;
}

export type PageRoom = ReturnType<typeof createPageRoom>;

/**
 * A hundred long messages make a page of tens of megabytes, and a few of those at once would fill the heap and hold
 * every connection. So Postgres weighs each page, and gives a large one only once there is room for it.
 */
export function createPageRoom() {
  let taken = 0;

  function take(bytes: number, answered: AbortSignal) {
    if (taken > 0 && taken + bytes > MAX_PAGES_BYTES) throw errors.unavailable();
    if (answered.aborted) return;
    taken += bytes;
    answered.addEventListener("abort", () => (taken -= bytes), { once: true });
  }

  return {
    async read<Row extends object>(sql: Queryable, page: Fragment, order: Fragment, list: Bulky): Promise<Row[]> {
      const found = await sql<(Row & { page_bytes: number })[]>`
        select ${list.columns}, page_bytes from (
          select *, (sum(${list.bytes}) over ())::float8 as page_bytes, row_number() over () as nth from (${page}) page) it
        where page_bytes <= ${SMALL_PAGE_BYTES}::int or nth = 1 order by ${order}`;
      const beyondSmall = (found[0]?.page_bytes ?? 0) - SMALL_PAGE_BYTES;
      if (beyondSmall <= 0) return found;
      take(beyondSmall, list.answered());
      return sql<Row[]>`select ${list.columns} from (${page}) page order by ${order}`;
    },
  };
}
