import type { Event } from "@switchboard/shared/contract/events";
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Page } from "./api.ts";
import { useApp } from "./context.ts";

function useLatest<T>(value: T) {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

export interface QueryResult<T> {
  data?: T;
  error?: Error;
  loading: boolean;
  /** Reads again, showing the old data meanwhile. */
  reload(): Promise<void>;
  set(change: (data: T) => T): void;
}

/** Reads when `deps` change, and `every` so many milliseconds while the tab is shown. An overtaken answer is dropped. */
export function useQuery<T>(read: () => Promise<T>, deps: unknown[], { every = 0 } = {}): QueryResult<T> {
  const [state, setState] = useState<{ data?: T; error?: Error; loading: boolean }>({ loading: true });
  const latestRead = useLatest(read);
  const turns = useRef({ asked: 0, shown: 0 }).current;

  const reload = useCallback(async () => {
    const turn = ++turns.asked;
    const outcome = await latestRead.current().then(
      (data) => ({ data, error: undefined }),
      (error: Error) => ({ error }),
    );
    if (turn < turns.shown) return;
    turns.shown = turn;
    setState((old) => ({ ...old, ...outcome, loading: false }));
  }, []);

  useLayoutEffect(() => {
    turns.shown = turns.asked + 1;
    setState({ loading: true });
    void reload();
  }, deps);

  useEffect(() => {
    if (!every) return;
    const timer = setInterval(() => document.hidden || reload(), every);
    return () => clearInterval(timer);
  }, [every]);

  const set = (change: (data: T) => T) =>
    setState((old) => (old.data === undefined ? old : { ...old, data: change(old.data) }));
  return { ...state, reload, set };
}

/** A write: whether it is under way, and why it failed. `run` ignores a second click. */
export function useAction<Args extends unknown[]>(act: (...args: Args) => Promise<unknown>) {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const running = useRef(false);
  async function run(...args: Args) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await act(...args);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    }
    running.current = false;
  }
  return { ...state, run };
}

/** A list that grows by pages. `read` gets the last item so far, to take its cursor from. */
export function usePaged<T>(read: (last?: T) => Promise<Page<T>>, deps: unknown[]) {
  const query = useQuery(() => read(), deps);
  const items = query.data?.data ?? [];
  const latestDeps = useLatest(deps);
  const more = useAction(async () => {
    const next = await read(items.at(-1));
    if (deps.some((dep, index) => dep !== latestDeps.current[index])) return;
    query.set((page) => ({ data: [...page.data, ...next.data], has_more: next.has_more }));
  });
  return {
    items,
    loading: query.loading,
    error: query.error ?? more.error,
    hasMore: query.data?.has_more ?? false,
    loadingMore: more.busy,
    more: more.run,
    reload: query.reload,
    set: (change: (items: T[]) => T[]) => query.set((page) => ({ ...page, data: change(page.data) })),
  };
}

/** Hears each new batch of the current app's events, oldest first. */
export function useEvents(listener: (events: Event[]) => void): void {
  const { feed } = useApp();
  const latest = useLatest(listener);
  useLayoutEffect(() => feed.listen((events) => latest.current(events)), [feed]);
}
