import type { Switchboard } from "../client.ts";
import { SwitchboardError } from "../errors.ts";
import type { TurnObject } from "../generated/types.ts";
import { isPassing, sleep } from "../retry.ts";
import { TurnEnded } from "./turn.ts";

/** A turn that is answered within this time needs no watching. */
const WATCH_AFTER_MS = 100;
const WAIT_SECONDS = 30;
const RETRY_MS = 1000;

const REASONS: Partial<Record<TurnObject["status"], TurnEnded["reason"]>> = {
  superseded: "superseded",
  taken_over: "human_in_control",
  released: "released",
  expired: "timeout",
  failed: "timeout",
};

export const leaseMsOf = ({ created_at, expires_at }: TurnObject) => Date.parse(expires_at) - Date.parse(created_at);

/** Whether the service refused because the turn has no use for an answer any more. */
export const isOver = (error: unknown) =>
  error instanceof SwitchboardError &&
  ["superseded", "turn_ended", "human_in_control"].includes(error.channelCode ?? "");

/** Renews the lease until `signal` fires. Two renewals in a row may fail before it runs out. */
export async function renewLease(sb: Switchboard, turn: TurnObject, signal: AbortSignal): Promise<void> {
  const everyMs = leaseMsOf(turn) / 3;
  for (let pauseMs = everyMs; !signal.aborted; ) {
    try {
      await sleep(pauseMs, signal);
      await sb.turns.extend(turn.id, {}, { signal, maxRetries: 0, timeoutMs: everyMs });
      pauseMs = everyMs;
    } catch (error) {
      if (!isPassing(error)) return;
      pauseMs = Math.min(everyMs, RETRY_MS);
    }
  }
}

/** Aborts `ending` once the turn wants no answer. That only saves work: the service refuses a stale answer anyway. */
export async function watchTurn(sb: Switchboard, turn: TurnObject, ending: AbortController): Promise<void> {
  const { signal } = ending;
  let { status } = turn;
  for (let pauseMs = WATCH_AFTER_MS; status === "open"; ) {
    try {
      await sleep(pauseMs, signal);
      ({ status } = await sb.turns.get(turn.id, { wait: WAIT_SECONDS }, { signal, maxRetries: 0 }));
      pauseMs = WATCH_AFTER_MS;
    } catch (error) {
      if (!isPassing(error)) return;
      pauseMs = RETRY_MS;
    }
  }
  const reason = REASONS[status];
  if (reason) ending.abort(new TurnEnded(reason));
}
