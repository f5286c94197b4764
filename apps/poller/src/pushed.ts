import { findSendersWithPushed, pushedTopic } from "@switchboard/core/senders/pushed";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { subscribe } from "@switchboard/shared/runtime/subscription";
import { repeat } from "@switchboard/shared/util/async";
import type { WakeSignal } from "./wake-signal.ts";

/** Wakes the feed of each sender for which an api has stored something. */
export function listenForPushed(runtime: Runtime, wakeSignals: Map<string, WakeSignal>): Role {
  const subscriber = subscribe(runtime, pushedTopic(runtime), (sender) => wakeSignals.get(sender)?.wake());

  async function sweep() {
    if (wakeSignals.size === 0) return;
    for (const id of await findSendersWithPushed(runtime.sql, [...wakeSignals.keys()])) wakeSignals.get(id)?.wake();
  }
  const sweeps = repeat(runtime.timing.sweepMs, sweep, warnSparingly(runtime.log, "Stored webhooks cannot be read"));

  return {
    async stop() {
      await sweeps.stop();
      subscriber.close();
    },
  };
}
