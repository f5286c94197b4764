import { isIPv4 } from "node:net";
import type { Settings } from "@switchboard/shared/config/config";

/** Whether only people on this machine can reach the API: it listens on loopback and no proxy publishes it. */
export function isLocalOnly({ host, baseUrl }: Pick<Settings, "host" | "baseUrl">): boolean {
  return isLoopback(host) && isLoopback(new URL(baseUrl).hostname);
}

function isLoopback(host: string): boolean {
  return ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."));
}
