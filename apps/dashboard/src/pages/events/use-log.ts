import type { Event } from "@switchboard/shared/contract/events";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useAction, useEvents, useQuery } from "../../lib/hooks.ts";

const PAGE_SIZE = 50;
const MAX_HELD = 300;

/**
 * A window of at most `MAX_HELD` events, newest first. It follows the log until it is paused, and then only counts
 * what comes. Going back in time pauses it.
 */
export function useLog(type: string) {
  const { admin } = useApp();
  const read = (before?: string) => admin.get<Page<Event>>("/recent-events", { type, before, limit: PAGE_SIZE });
  const [resumes, setResumes] = useState(0);
  const query = useQuery(() => read(), [type, resumes]);
  // Apart from the page, since they may come while it is being read.
  const [heard, setHeard] = useState<Event[]>([]);
  const [missed, setMissed] = useState<number>();

  const generation = useRef(0);
  useLayoutEffect(() => {
    generation.current++;
    setHeard([]);
    setMissed(undefined);
  }, [type, resumes]);

  const byId = new Map([...heard, ...(query.data?.data ?? [])].map((event) => [event.id, event]));
  const events = [...byId.values()].sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, MAX_HELD);

  useEvents((batch) => {
    const wanted = batch.filter((event) => !type || event.type === type);
    if (wanted.length === 0) return;
    if (missed === undefined) setHeard((held) => [...held, ...wanted].slice(-MAX_HELD));
    else setMissed((count = 0) => count + wanted.length);
  });

  const pause = () => setMissed((count = 0) => count);
  const resume = () => setResumes(resumes + 1);

  const older = useAction(async () => {
    pause();
    const asked = generation.current;
    const page = await read(events.at(-1)?.id);
    if (asked !== generation.current) return;
    setHeard([]);
    query.set(() => ({ ...page, data: [...events, ...page.data].slice(-MAX_HELD) }));
  });

  const hasMore = Boolean(query.data?.has_more) || byId.size > MAX_HELD;
  return {
    query,
    events,
    missed,
    pause,
    resume,
    error: older.error,
    hasMore,
    loadingMore: older.busy,
    more: older.run,
  };
}
