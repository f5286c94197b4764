import type { Received } from "@switchboard/channels/channel";
import { channelCallCounter, perRuntime, stageLatency } from "@switchboard/core/metrics/instruments";
import { startAtZero } from "@switchboard/shared/metrics/metrics";

/** What the poller counts. */
export const pollerMetrics = perRuntime(({ metrics, clock }) => {
  const updates = metrics.counter("switchboard_updates_total", "Updates from channels, by their fate.", "result");
  const stored = startAtZero(updates, "stored");
  const ignored = startAtZero(updates, "ignored");
  const unreadable = startAtZero(updates, "unreadable");
  const setAside = startAtZero(updates, "set_aside");
  const storeLatency = stageLatency(metrics, "store");
  const downloadLatency = stageLatency(metrics, "download");

  return {
    polled: channelCallCounter(metrics, "poll"),
    askedForFile: channelCallCounter(metrics, "download"),

    /** For a poll whose cursor is committed. `refused` of its updates were set aside. */
    kept(received: Received, refused: number, receivedAt: number) {
      const count = received.inbound.length - refused;
      stored.inc(count);
      setAside.inc(refused);
      ignored.inc(received.ignored);
      unreadable.inc(received.unreadable);
      const ms = clock.now() - receivedAt;
      for (let index = 0; index < count; index++) storeLatency(ms);
    },

    downloaded(receivedAt: number) {
      downloadLatency(clock.now() - receivedAt);
    },
  };
});
