import { QueryClient, useInfiniteQuery, useQuery } from "@tanstack/preact-query";
import { useEffect, useState } from "preact/hooks";
import { isPassing, type Page, request } from "./api.ts";

// All that a page shows of the server comes through this one cache. Many changes log no event, and can come from another
// tab, the API or the command line. So whatever is on the screen is read again every few seconds, and at once after an
// event or an action of this tab.

const REFRESH_MS = 3000;
/** A server that hangs must show as one that is away. */
const TIMEOUT_MS = 8000;

export const cache = new QueryClient({
  defaultOptions: {
    // Nothing is kept for a page that is closed: it may have been erased by the time that the page opens again.
    queries: { refetchInterval: REFRESH_MS, retry: false, networkMode: "always", gcTime: 0 },
  },
});

/** Reads again all that is on the screen. */
export const refresh = () => cache.invalidateQueries();

/** The same for what an event of this app can have changed, leaving out what is costly to read. */
export const refreshUnder = (prefix: string) =>
  cache.invalidateQueries(
    { predicate: ({ queryKey: [url], meta }) => String(url).startsWith(prefix) && !meta?.isCostly },
    { cancelRefetch: false },
  );

export interface QueryResult<T> {
  data?: T;
  error?: Error;
  loading: boolean;
  reload(): Promise<unknown>;
}

/** What the server now refuses or no longer has is not shown. Through an outage the last answer stays, and `useIsLive` says so. */
function toResult<T>(query: {
  data?: T;
  error: Error | null;
  isPending: boolean;
  refetch(): Promise<unknown>;
}): QueryResult<T> {
  const { data, error, isPending, refetch } = query;
  const stays = data !== undefined && (!error || isPassing(error));
  return {
    data: stays ? data : undefined,
    error: stays ? undefined : (error ?? undefined),
    loading: isPending,
    reload: () => refetch(),
  };
}

const read = <T>(url: string, signal: AbortSignal) =>
  request<T>("GET", url, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });

interface Options {
  /** For what is costly to read: how many milliseconds lie between reads. */
  every?: number;
  /** Whether it is also read while the tab is hidden. */
  inBackground?: boolean;
}

/** Reads nothing while there is no `url`. */
export function useGet<T>(url: string | undefined, { every, inBackground }: Options = {}): QueryResult<T> {
  return toResult(
    useQuery({
      queryKey: [url],
      queryFn: ({ signal }) => read<T>(url ?? "", signal),
      enabled: url !== undefined,
      refetchInterval: every ?? REFRESH_MS,
      refetchIntervalInBackground: inBackground,
      meta: { isCostly: every !== undefined },
    }),
  );
}

/** For what does not change, or is rationed. */
export function useOnce<T>(key: string, load: () => Promise<T>): QueryResult<T> {
  const never = { staleTime: "static", refetchInterval: false, refetchOnWindowFocus: false } as const;
  return toResult(useQuery({ queryKey: ["once", key], queryFn: load, ...never }));
}

const withCursor = (url: string, param: string, cursor: string) =>
  cursor ? `${url}${url.includes("?") ? "&" : "?"}${param}=${cursor}` : url;

/** Every page of a list that is short. */
export function useAll<T extends { id: string }>(url: string): QueryResult<T[]> {
  async function queryFn({ signal }: { signal: AbortSignal }) {
    const items: T[] = [];
    for (;;) {
      const page = await read<Page<T>>(withCursor(url, "after", items.at(-1)?.id ?? ""), signal);
      items.push(...page.data);
      if (!page.has_more) return items;
    }
  }
  return toResult(useQuery({ queryKey: [url, "all"], queryFn }));
}

/** A list that grows by pages. `idOf` gives the cursor that follows an item. */
export function useList<T, More = unknown>(
  url: string,
  idOf: (item: T) => string,
  { param = "after", every }: Pick<Options, "every"> & { param?: string } = {},
) {
  const query = useInfiniteQuery({
    queryKey: [url, "pages"],
    initialPageParam: "",
    queryFn: ({ pageParam, signal }) => read<Page<T> & More>(withCursor(url, param, pageParam), signal),
    getNextPageParam({ data, has_more }) {
      const last = data.at(-1);
      return has_more && last ? idOf(last) : undefined;
    },
    refetchInterval: every ?? REFRESH_MS,
    meta: { isCostly: every !== undefined },
  });
  const { data, ...state } = toResult(query);
  // An item can move from one page to another between their reads.
  const byId = new Map(data?.pages.flatMap((page) => page.data).map((item) => [idOf(item), item]));
  return {
    ...state,
    items: [...byId.values()],
    first: data?.pages[0],
    isEmpty: data !== undefined && byId.size === 0,
    hasMore: data !== undefined && query.hasNextPage,
    loadingMore: query.isFetchingNextPage,
    more: () => query.fetchNextPage(),
  };
}

export type ListResult<T> = ReturnType<typeof useList<T>>;

/** False while something on the screen could not be read again. */
export function useIsLive(): boolean {
  const queries = cache.getQueryCache();
  const isLive = () =>
    !queries.findAll({ type: "active" }).some(({ state }) => state.data !== undefined && isPassing(state.error));
  const [live, setLive] = useState(isLive);
  useEffect(() => queries.subscribe(() => setLive(isLive())), []);
  return live;
}
