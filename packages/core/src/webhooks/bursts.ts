import type { Id } from "@switchboard/shared/contract/ids";
import { uniqueBy } from "@switchboard/shared/util/collections";
import { BURST_LIMIT, burstEndsAt, takeWithin } from "./merging.ts";

/** What the SQL function `read_mergeable` gives. */
export interface Mergeable {
  downloading: boolean;
  messages: { id: Id<"dlv">; event_id: Id<"evt">; at: string; bytes: number; untouched: boolean }[];
}

/** The deliveries of one turn and their events, oldest first. The last carries the others. */
export interface Burst {
  ids: Id<"dlv">[];
  events: Id<"evt">[];
}

type Head = { id: Id<"dlv">; event_id: Id<"evt">; mergeable?: Mergeable | null };

/** The burst that a lane's head begins, or the time to look again if the person may still be writing. */
export function gatherBurst(head: Head, windowMs: number, now: number): { burst: Burst } | { until: number } {
  const messages = uniqueBy(head.mergeable?.messages ?? [], ({ id }) => id);
  const end = messages.findIndex((it, index) => !it.untouched || it.event_id <= (messages[index - 1]?.event_id ?? ""));
  const merged = takeWithin(end < 0 ? messages : messages.slice(0, end), BURST_LIMIT);
  const [first, last] = [merged[0], merged.at(-1)];
  if (first?.id !== head.id || !last) return { burst: { ids: [head.id], events: [head.event_id] } };

  const canGrow = merged.length === messages.length && merged.length < BURST_LIMIT.messages;
  // The rest of an album may still be on its way from the channel.
  const until = burstEndsAt(Date.parse(first.at), head.mergeable?.downloading ? now : Date.parse(last.at), windowMs);
  if (canGrow && until > now) return { until };
  return { burst: { ids: merged.map(({ id }) => id), events: merged.map(({ event_id }) => event_id) } };
}
