import type { GateClient } from "../commands/client.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { perRuntime, stageLatency } from "./common.ts";

const commandMetrics = perRuntime(({ metrics }) => {
  const waiting = new Set<{ since: number }>();
  const count = metrics.gauge("switchboard_commands_waiting", "Commands of this process that await a gate.").of();
  const age = metrics.gauge("switchboard_commands_oldest_seconds", "How long the oldest of them has waited.").of();
  metrics.beforeScrape(() => {
    const [oldest] = waiting;
    count.value = waiting.size;
    age.value = oldest ? (performance.now() - oldest.since) / 1000 : 0;
  });
  return {
    waiting,
    latency: stageLatency(metrics, "command"),
    unanswered: metrics.counter("switchboard_commands_unanswered_total", "Commands no gate answered in time.").of(),
  };
});

/** Commands are measured by their callers, who can tell of them with no gate alive and with Redis away. */
export function measureCommands(runtime: Runtime, gate: GateClient): GateClient {
  if (!runtime.config.metricsPort) return gate;
  const { waiting, latency, unanswered } = commandMetrics(runtime);
  return {
    ...gate,
    ask(command) {
      // An edit or an unsend is answered from its lane, and counts in that backlog.
      if ("message" in command) return gate.ask(command);
      const entry = { since: performance.now() };
      waiting.add(entry);
      return gate.ask(command).then((answer) => {
        waiting.delete(entry);
        latency.observeMs(performance.now() - entry.since);
        if (!answer) unanswered.value++;
        return answer;
      });
    },
  };
}
