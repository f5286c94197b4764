import type { Switchboard } from "../client.ts";
import type { ClaimTurnsBody } from "../generated/types.ts";
import { backoffMs, isPassing, sleep } from "../retry.ts";
import type { StreamOptions } from "../stream/stream.ts";
import { TurnPool } from "./pool.ts";
import { drainOnSignals } from "./shutdown.ts";
import type { TurnHandler, TurnOptions } from "./turn.ts";

export interface TurnStreamOptions extends TurnOptions, Pick<StreamOptions, "onReconnect"> {
  /** A turn begins once the person has been quiet for this long, or after five times as long. Default 1,000. */
  mergeWindowMs?: number;
  /** How long a person waits for another replica if this one dies. It is renewed meanwhile. Default 30. */
  leaseSeconds?: number;
  /** How many earlier messages a turn has. Default 100. */
  history?: number;
  /** With `person`, they come from every chat of the contacts that share an `external_id`. */
  historyOf?: "conversation" | "person";
  /** Also runs the handler for a join or an invite that has no message yet. */
  onStart?: boolean;
  /** Drains as `drain()` does. */
  signal?: AbortSignal;
}

export interface TurnStream {
  /** Resolves once the service has taken the first claim. */
  ready: Promise<void>;
  /** Resolves once it has drained. Rejects if claims are refused for good. */
  done: Promise<void>;
  /** Claims no more, and resolves when the turns in hand are over. After `graceMs` they are given back instead. */
  drain(graceMs?: number): Promise<void>;
}

const WAIT_SECONDS = 30;
const MAX_CLAIM = 100;
/** People are waiting while the service is away, so it is asked again at least this often. */
const MAX_RETRY_MS = 2000;

/** Claims turns and runs the handler on each. It needs no public address, and any number of processes may run it. */
export function turnStream(sb: Switchboard, handler: TurnHandler, options: TurnStreamOptions = {}): TurnStream {
  const { mergeWindowMs = 1000, leaseSeconds = 30, history = 100, historyOf, onStart, signal, onReconnect } = options;
  if (!(mergeWindowMs >= 0)) throw new RangeError("`mergeWindowMs` must be 0 or more.");
  const pool = new TurnPool({ sb, handler, options });
  const terms: ClaimTurnsBody = {
    merge_window_ms: Math.ceil(mergeWindowMs),
    lease_seconds: leaseSeconds,
    history,
    history_of: historyOf,
    on_start: onStart,
  };
  const stopping = new AbortController();
  let accepted = () => {};

  async function claimUntilStopped() {
    const { signal } = stopping;
    // The first claim does not wait, so that `ready` need not.
    for (let wait = 0, failures = 0; !signal.aborted; ) {
      try {
        const limit = Math.min(await pool.room(), MAX_CLAIM);
        const { data } = await sb.turns.claim({ ...terms, wait, limit }, { signal, maxRetries: 0 });
        for (const turn of data) void pool.take(turn);
        [wait, failures] = [WAIT_SECONDS, 0];
        accepted();
      } catch (error) {
        if (signal.aborted) return;
        if (!isPassing(error)) throw error;
        const delayMs = error.retryAfter ? error.retryAfter * 1000 : Math.min(backoffMs(failures++), MAX_RETRY_MS);
        onReconnect?.({ error, delayMs });
        await sleep(delayMs, signal).catch(() => {});
      }
    }
  }

  async function drain(graceMs?: number) {
    stopping.abort();
    await Promise.all([pool.drain(graceMs), done.catch(() => {})]);
  }

  const ignoreSignals = drainOnSignals(options, drain);
  if (signal?.aborted) stopping.abort();
  signal?.addEventListener("abort", () => void drain(), { once: true });
  const done = claimUntilStopped().finally(() => pool.drain().then(ignoreSignals));
  const ready = new Promise<void>((resolve, reject) => {
    accepted = resolve;
    done.then(resolve, reject);
  });
  // `done` is told too, so nobody has to await this.
  ready.catch(() => {});
  // A promise of the caller's own, so that a refusal which nobody awaits is not swallowed.
  return { ready, done: done.then(() => {}), drain };
}
