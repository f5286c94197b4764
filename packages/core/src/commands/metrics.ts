import { perRuntime, stageLatency } from "../metrics/instruments.ts";

/** Commands are measured by their callers, who can tell of them with no gate alive and with Redis away. */
export const commandMetrics = perRuntime(({ metrics }) => {
  const waiting = new Set<{ since: number }>();
  metrics.watch("switchboard_commands_waiting", "Commands of this process that await a gate.", () => waiting.size);
  metrics.watch("switchboard_commands_oldest_seconds", "How long the oldest of them has waited.", () => {
    const [oldest] = waiting;
    return oldest ? (performance.now() - oldest.since) / 1000 : 0;
  });
  const latency = stageLatency(metrics, "command");
  const unanswered = metrics.counter("switchboard_commands_unanswered_total", "Commands no gate answered in time.");
  return {
    /** Counts a command as waiting, until the result is called. */
    asked() {
      const entry = { since: performance.now() };
      waiting.add(entry);
      return (isAnswered: boolean) => {
        waiting.delete(entry);
        latency(performance.now() - entry.since);
        if (!isAnswered) unanswered.inc();
      };
    },
  };
});
