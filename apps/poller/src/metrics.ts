import type { Received } from "@switchboard/channels/channel";
import { channelCallCounter, perRuntime, stageLatency } from "@switchboard/shared/metrics/common";

/** What the poller counts. */
export const pollerMetrics = perRuntime(({ metrics, clock }) => {
  const updates = metrics.counter("switchboard_updates_total", "Updates from channels, by their fate.", "result");
  const stored = updates.of("stored");
  const ignored = updates.of("ignored");
  const unreadable = updates.of("unreadable");
  const setAside = updates.of("set_aside");
  const storeLatency = stageLatency(metrics, "store");
  const downloadLatency = stageLatency(metrics, "download");

  return {
    polled: channelCallCounter(metrics, "poll"),
    askedForFile: channelCallCounter(metrics, "download"),

    /** For a poll whose cursor is committed. `refused` of its updates were set aside. */
    kept(received: Received, refused: number, receivedAt: number) {
      const count = received.inbound.length - refused;
      stored.value += count;
      setAside.value += refused;
      ignored.value += received.ignored;
      unreadable.value += received.unreadable;
      const ms = clock.now() - receivedAt;
      for (let index = 0; index < count; index++) storeLatency.observeMs(ms);
    },

    downloaded(receivedAt: number) {
      downloadLatency.observeMs(clock.now() - receivedAt);
    },
  };
});
