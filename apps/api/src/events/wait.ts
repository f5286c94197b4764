import type { StoredEvent } from "@switchboard/core/log/events";
import { readHead } from "@switchboard/core/log/queries";
import type { Page } from "@switchboard/core/paging/pages";
import { MAX_WAIT_SECONDS } from "@switchboard/shared/contract/limits";
import { pause } from "@switchboard/shared/util/async";
import * as v from "valibot";
import { wholeNumberParam } from "../http/paging.ts";
import type { Call } from "../http/route.ts";

export const waitField = { wait: v.optional(wholeNumberParam(0, MAX_WAIT_SECONDS)) };

/** Reads a page and, while it is empty, again after each event that could fill it, for `wait` seconds at most. */
export async function readOrWait<T>(
  { runtime, hub, caller, query, signal }: Call<{ wait?: number }>,
  read: () => Promise<Page<T>>,
  couldFill: (event: StoredEvent) => boolean,
): Promise<Page<T>> {
  if (!query.wait) return read();
  const deadline = performance.now() + query.wait * 1000;
  // The head is read first, so whatever the page misses comes after it.
  const head = await readHead(runtime.sql, caller.scope);
  let page = await read();
  if (page.data.length > 0) return page;

  let nap = new AbortController();
  const wake = () => nap.abort();
  const gone = signal();
  gone.addEventListener("abort", wake);
  const leave = hub.follow(caller.scope, head, {
    take: (events) => events.some(couldFill) && wake(),
    fail: wake,
    overtaken: wake,
    drained: async () => {},
  });
  try {
    while (page.data.length === 0 && !gone.aborted && performance.now() < deadline) {
      await pause(deadline - performance.now(), nap.signal);
      nap = new AbortController();
      page = await read();
    }
    return page;
  } finally {
    leave();
  }
}
