import type { QueueSize } from "@switchboard/shared/contract/admin";
import { api } from "../lib/api.ts";
import { useQuery } from "../lib/hooks.ts";
import { useQueueChanges } from "../lib/queue-changes.ts";
import { Badge } from "../ui/index.ts";

/** How many conversations of the app and mode at `base` are with a person. It stands out while any awaits an answer. */
export function QueueCount({ base }: { base: string }) {
  const { data, reload } = useQuery(() => api.get<QueueSize>(`${base}/queue`), [base], { every: 5000 });
  useQueueChanges(reload);
  if (!data?.total) return null;
  const awaiting = `${data.awaiting} awaiting an answer`;
  return (
    <span class="nav-count" title={awaiting}>
      <Badge tone={data.awaiting > 0 ? "warning" : "neutral"}>{data.total > 999 ? "999+" : data.total}</Badge>
      <span class="sr-only">, {awaiting}</span>
    </span>
  );
}
