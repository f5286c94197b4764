import type { Settings } from "@switchboard/shared/config/config";
import { isLoopback } from "@switchboard/shared/util/addresses";

/** Whether only people on this machine can reach the API: it listens on loopback and no proxy publishes it. */
export function isLocalOnly({ host, baseUrl }: Pick<Settings, "host" | "baseUrl">): boolean {
  return isLoopback(host) && isLoopback(new URL(baseUrl).hostname);
}
