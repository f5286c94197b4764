import { errors } from "@switchboard/shared/contract/errors";
import {
  APP_PAGES_BYTES,
  MAX_PAGE_BYTES,
  MAX_PAGES_BYTES,
  SMALL_PAGE_BYTES,
} from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { readInOrder } from "@switchboard/shared/postgres/planner";
import { Tally } from "@switchboard/shared/util/tally";
import type { Fragment } from "postgres";

/** A list whose items can be large. */
export interface Bulky {
  columns: Fragment;
  /** The size of a row. */
  bytes: Fragment;
}

/** The request that reads a page of large items. */
export interface Reader {
  pageRoom: PageRoom;
  /** Aborts when the answer has been sent, or given up. */
  signal(): AbortSignal;
}

interface Wanted {
  app: string;
  /** Selects one row more than `limit`, which tells whether there are more. */
  page: Fragment;
  order: Fragment;
  limit: number;
  avoidsSort?: boolean;
}

export type PageRoom = ReturnType<typeof createPageRoom>;

/**
 * A hundred long messages would make a page of tens of megabytes, which holds up everyone while it is built. So
 * Postgres weighs the rows and ends the page early, and the pages that an app has yet to read have a share of the heap.
 */
export function createPageRoom() {
  const unread = new Tally();

  function take(app: string, bytes: number, answered: AbortSignal) {
    const own = unread.of(app);
    if (own > 0 && (own + bytes > APP_PAGES_BYTES || unread.total + bytes > MAX_PAGES_BYTES))
      throw errors.unavailable();
    if (answered.aborted) return;
    unread.add(app, bytes);
    answered.addEventListener("abort", () => unread.add(app, -bytes), { once: true });
  }

  return {
    async read<Row extends object>(
      sql: Queryable,
      { app, page, order, limit, avoidsSort }: Wanted,
      list: Bulky & Pick<Reader, "signal">,
    ) {
      const weighed = sql<(Row & { page_bytes: number; page_rows: number })[]>`
        select ${list.columns}, page_bytes, page_rows from (
          select *, (sum(${list.bytes}) over so_far)::float8 as page_bytes, row_number() over so_far as nth,
            (count(*) over ())::int as page_rows
          from (${page}) page window so_far as (order by ${order})) it
        where nth = 1 or (nth <= ${limit}::int and page_bytes <= ${MAX_PAGE_BYTES}::int) order by ${order}`;
      const data = await readInOrder(sql, weighed, avoidsSort);
      const { page_bytes = 0, page_rows = 0 } = data.at(-1) ?? {};
      if (page_bytes > SMALL_PAGE_BYTES) take(app, page_bytes, list.signal());
      return { data: [...data] as Row[], has_more: page_rows > data.length };
    },
  };
}
