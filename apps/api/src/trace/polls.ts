import { SECOND } from "@switchboard/shared/contract/limits";
import type { Call } from "../http/route.ts";

/** Whoever polls is expected back within this time. */
const POLL_GAP_MS = 30 * SECOND;

/** Notes a read of the log, or of one conversation. The dashboard reads them too, but it has no key and is no agent. */
export function notePoll({ runtime, caller, query, notes, listeners }: Call<{ wait?: number }>, conversation?: string) {
  if (!caller.key) return;
  const until = runtime.clock.now() + (query.wait ?? 0) * SECOND + POLL_GAP_MS;
  if (conversation) notes.add(caller.scope, conversation, { kind: "poll", code: "", detail: { until } });
  else listeners.polled(caller.scope, "poll", until);
}

export function noteClaim({ runtime, caller, listeners }: Call, waitSeconds: number): void {
  listeners.polled(caller.scope, "claim", runtime.clock.now() + waitSeconds * SECOND + POLL_GAP_MS);
}
