import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { perRuntime, stageLatency } from "../metrics/instruments.ts";
import type { GateClient } from "./client.ts";

const commandMetrics = perRuntime(({ metrics }) => {
  const waiting = new Set<{ since: number }>();
  metrics.watch("switchboard_commands_waiting", "Commands of this process that await a gate.", () => waiting.size);
  metrics.watch("switchboard_commands_oldest_seconds", "How long the oldest of them has waited.", () => {
    const [oldest] = waiting;
    return oldest ? (performance.now() - oldest.since) / 1000 : 0;
  });
  return {
    waiting,
    latency: stageLatency(metrics, "command"),
    unanswered: metrics.counter("switchboard_commands_unanswered_total", "Commands no gate answered in time.").labels(),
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
        latency(performance.now() - entry.since);
        if (!answer) unanswered.inc();
        return answer;
      });
    },
  };
}
