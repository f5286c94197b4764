import type { Client } from "./api.ts";
import { refreshUnder } from "./queries.ts";

const WAIT_SECONDS = 25;
/** A busy app would otherwise be read back to back, and spend its requests. */
const PAUSE_MS = 500;
const RETRY_MS = 3000;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Has an app's pages read again as soon as its log grows, until `signal` aborts. */
export async function followLog(admin: Client, readsAll: boolean, signal: AbortSignal): Promise<void> {
  const type = readsAll ? undefined : ["message.received", "message.sent", "message.failed"];
  let seen: string | undefined;
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    try {
      if (!isFirst) await admin.get("/v1/events", { type, after: seen, wait: WAIT_SECONDS, limit: 1 }, signal);
      const { head } = await admin.get<{ head?: string }>("/recent-events", { type, limit: 1 }, signal);
      if (head !== seen && !isFirst) await refreshUnder(admin.url("/")).then(() => pause(PAUSE_MS));
      seen = head;
    } catch {
      await pause(RETRY_MS);
    }
    await whileHidden();
  }
}

/** A browser opens only six connections to a host, so tabs in the background give theirs back. */
async function whileHidden() {
  if (!document.hidden) return;
  await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}
