import { type Claimed, claimTurns, findClaimable, type Wanted } from "@switchboard/core/turns/claim";
import { readTurns, statusAt, type TurnRow } from "@switchboard/core/turns/rows";
import type { Terms } from "@switchboard/core/turns/state";
import { turnsTopic } from "@switchboard/core/turns/store";
import { beginClaiming } from "@switchboard/core/turns/takers";
import { scopeKey } from "@switchboard/shared/postgres/scope";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { subscribe } from "@switchboard/shared/runtime/subscription";
import { pause, repeat } from "@switchboard/shared/util/async";
import { ClaimQueue } from "./claim-queue.ts";

const MAX_KNOWN_APPS = 20_000;

export type TurnWaits = ReturnType<typeof startTurnWaits>;

/**
 * The requests of this process that wait for a turn, or for one to close. They are woken through Redis and make no
 * query meanwhile. One sweep for all of them finds what a lost wake-up would have told.
 */
export function startTurnWaits(runtime: Runtime) {
  const { sql, clock } = runtime;
  /** By the name that wakes them: an app and mode, or a turn's id. */
  const sleepers = new Map<string, Set<() => void>>();
  const queues = new Map<string, { wanted: Wanted; queue: ClaimQueue }>();
  const claiming = new Set<string>();
  let subscriber: ReturnType<typeof subscribe> | undefined;

  function wake(name: string) {
    for (const sleeper of sleepers.get(name) ?? []) sleeper();
  }

  function listen(name: string, sleeper: () => void): () => void {
    subscriber ??= subscribe(runtime, turnsTopic(runtime), (names) => names.split(" ").forEach(wake), sweeps.trigger);
    const all = sleepers.get(name) ?? new Set();
    sleepers.set(name, all.add(sleeper));
    return () => void (all.delete(sleeper) && all.size === 0 && sleepers.delete(name));
  }

  async function sweep() {
    const waiting = [...queues.values()];
    const claims = waiting.map(({ wanted }) => wanted);
    for (const index of claims.length > 0 ? await findClaimable(sql, claims, clock.now()) : [])
      waiting[index]?.queue.wake();
    const watched = [...sleepers.keys()].filter((name) => name.startsWith("turn_"));
    const open = (await readTurns(sql, watched)).filter((turn) => statusAt(turn, clock.now()) === "open");
    const stillOpen = new Set<string>(open.map(({ id }) => id));
    for (const id of watched) if (!stillOpen.has(id)) wake(id);
  }
  const sweeps = repeat(
    runtime.timing.sweepMs,
    sweep,
    warnSparingly(runtime.log, "Waiting turns could not be checked"),
  );

  async function claimNow(wanted: Wanted, terms: Terms, limit: number): Promise<Claimed> {
    if (!claiming.has(scopeKey(wanted))) {
      await beginClaiming(runtime, wanted);
      if (claiming.size >= MAX_KNOWN_APPS) claiming.clear();
      claiming.add(scopeKey(wanted));
    }
    for (;;) {
      const claimed = await claimTurns(runtime, wanted, terms, limit);
      // The first conversations may turn out to have nothing to answer.
      if (claimed.turns.length > 0 || !claimed.isFull) return claimed;
    }
  }

  /** Claims that ask for the same share a queue, and so one query for each wake-up. */
  function queueFor(wanted: Wanted, terms: Terms): ClaimQueue {
    const key = JSON.stringify([wanted, terms]);
    const known = queues.get(key);
    if (known) return known.queue;
    const stopListening = listen(scopeKey(wanted), () => queue.wake());
    const queue = new ClaimQueue(
      clock,
      (limit) => claimNow(wanted, terms, limit),
      () => {
        queues.delete(key);
        stopListening();
      },
    );
    queues.set(key, { wanted, queue });
    return queue;
  }

  return {
    async claim(wanted: Wanted, terms: Terms, limit: number, waitMs: number, signal: AbortSignal): Promise<TurnRow[]> {
      if (signal.aborted) return [];
      if (waitMs === 0) return (await claimNow(wanted, terms, limit)).turns;
      return queueFor(wanted, terms).join(limit, waitMs, signal);
    },

    /** Reads a turn again whenever it may have closed, until it has or `waitMs` is over. */
    async untilClosed(id: string, read: () => Promise<TurnRow>, waitMs: number, signal: AbortSignal): Promise<TurnRow> {
      const deadline = performance.now() + waitMs;
      let woken = new AbortController();
      const wakeUp = () => woken.abort();
      const stopListening = listen(id, wakeUp);
      signal.addEventListener("abort", wakeUp);
      try {
        for (;;) {
          const turn = await read();
          const leftMs = deadline - performance.now();
          if (statusAt(turn, clock.now()) !== "open" || leftMs <= 0 || signal.aborted) return turn;
          await pause(Math.min(leftMs, turn.expires_at.getTime() - clock.now()), woken.signal);
          woken = new AbortController();
        }
      } finally {
        stopListening();
      }
    },

    async stop() {
      await sweeps.stop();
      subscriber?.close();
    },
  };
}
