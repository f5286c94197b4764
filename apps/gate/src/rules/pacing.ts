import type { Draw } from "../buckets.ts";
import type { Route } from "../route.ts";

/** What accepting `count` sends draws. Per app, so that on a shared sender one app cannot use up another's rate. */
export function pacing(route: Route, count: number): Draw {
  return { bucket: `accept:${route.sender_id}:${route.app_id}`, channel: route.channel, count };
}
