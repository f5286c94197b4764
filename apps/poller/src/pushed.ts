import { findSendersWithPushed, pushedTopic } from "@switchboard/core/senders/pushed";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";
import type { WakeSignal } from "./wake-signal.ts";

/** Wakes the feed of each sender for which an api has stored something. */
export function listenForPushed(runtime: Runtime, wakeSignals: Map<string, WakeSignal>): Role {
  const subscriber = runtime.newRedis({ autoResubscribe: false });
  subscriber.on("message", (_, sender) => wakeSignals.get(sender)?.wake());
  subscriber.on("ready", () => subscriber.subscribe(pushedTopic(runtime)).catch(() => subscriber.disconnect(true)));

  async function sweep() {
    if (wakeSignals.size === 0) return;
    // A subscriber never writes, so it would not notice a connection that died in silence.
    subscriber.ping().catch(() => {});
    for (const id of await findSendersWithPushed(runtime.sql, [...wakeSignals.keys()])) wakeSignals.get(id)?.wake();
  }
  const sweeps = repeat(runtime.timing.sweepMs, sweep, warnSparingly(runtime.log, "Stored webhooks cannot be read"));

  return {
    async stop() {
      await sweeps.stop();
      subscriber.disconnect();
    },
  };
}
