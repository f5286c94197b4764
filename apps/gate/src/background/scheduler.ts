import { lineUp, readLines, readSchedule, releaseDue } from "@switchboard/core/messages/scheduled";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import { repeat } from "@switchboard/shared/util/async";
import type { Pacer } from "../pacing/pacer.ts";
import type { Gate } from "../services.ts";

/** How soon to look again while due messages wait for their sender's rate, or for a conversation that was locked. */
const TICK_MS = 50;

/**
 * Puts scheduled messages in their lanes when they are due, and no faster than their senders have room for. Until then
 * they wait in a line for each sender and app, where no answer has to queue behind them. Every gate sweeps.
 */
export function startScheduler(runtime: Runtime, pacer: Pacer): Gate["scheduler"] {
  const { sql, clock, timing } = runtime;
  let timer: NodeJS.Timeout | undefined;

  /** Gives how long it is until there may be more to release. */
  async function releaseSome(): Promise<number> {
    const due = await readLines(sql, pacer.scheduledAtOnce);
    if (due.length === 0) return timing.sweepMs;
    const waits = await pacer.admitScheduled(due.map(({ sender }) => sender));
    const admitted = due.filter((_, index) => waits[index] === 0);
    const released = admitted.length > 0 ? await transact(runtime, (tx) => releaseDue(tx, admitted)) : 0;
    if (released < admitted.length) return TICK_MS;
    return released === due.length ? 0 : Math.max(TICK_MS, Math.min(...waits) - TICK_MS);
  }

  async function check() {
    clearTimeout(timer);
    const { next, lined_up } = await readSchedule(sql);
    let waitMs = (next?.getTime() ?? Number.POSITIVE_INFINITY) - clock.now();
    if (waitMs <= 0) await lineUp(sql, clock.now());
    if (waitMs <= 0 || lined_up) waitMs = Math.min(waitMs, await releaseSome());
    if (waitMs < timing.sweepMs) timer = setTimeout(sweep.trigger, Math.max(0, waitMs));
  }

  const sweep = repeat(timing.sweepMs, check, warnSparingly(runtime.log, "Scheduled messages could not be checked"));
  return {
    look: sweep.trigger,
    async stop() {
      await sweep.stop();
      clearTimeout(timer);
    },
  };
}
