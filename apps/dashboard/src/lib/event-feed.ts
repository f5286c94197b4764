import type { Event } from "@switchboard/shared/contract/events";
import type { Client, Page } from "./api.ts";

const WAIT_SECONDS = 25;
/** A busy app would otherwise be polled back to back, and spend its requests. */
const PAUSE_MS = 250;
const RETRY_MS = 3000;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** One long poll for all of a page's listeners, because a browser opens only six connections to a host. */
export function createEventFeed(admin: Client, v1: Client) {
  const listeners = new Set<(events: Event[]) => void>();
  const stopped = new AbortController();
  const { signal } = stopped;
  const started = Promise.withResolvers<void>();

  async function follow() {
    let position: { after?: string } | undefined;
    while (!signal.aborted) {
      try {
        position ??= { after: (await admin.get<{ head?: string }>("/recent-events", { limit: 1 }, signal)).head };
        started.resolve();
        const query = { after: position.after ?? undefined, wait: WAIT_SECONDS, limit: 100 };
        const { data } = await v1.get<Page<Event>>("/events", query, signal);
        position.after = data.at(-1)?.id ?? position.after;
        if (data.length > 0) for (const listener of listeners) listener(data);
        await pause(PAUSE_MS);
      } catch {
        started.resolve();
        await pause(RETRY_MS);
      }
      await whileHidden();
    }
  }
  void follow();

  return {
    /** What is read after this settles can miss no event. */
    ready: started.promise,
    listen(listener: (events: Event[]) => void) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    stop: () => stopped.abort(),
  };
}
export type EventFeed = ReturnType<typeof createEventFeed>;

/** Tabs in the background give their connection back, and catch up when they are shown. */
async function whileHidden() {
  if (!document.hidden) return;
  await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}
