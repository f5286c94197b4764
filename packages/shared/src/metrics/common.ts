import type { Refusal } from "../contract/service-error.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Registry } from "./registry.ts";

// The metrics that more than one role feeds.

/** Makes a role's instruments once for each runtime, so that any code with the runtime can reach them. */
export function perRuntime<T>(create: (runtime: Runtime) => T): (runtime: Runtime) => T {
  const made = new WeakMap<Registry, T>();
  return (runtime) => {
    let instruments = made.get(runtime.metrics);
    if (instruments === undefined) {
      instruments = create(runtime);
      made.set(runtime.metrics, instruments);
    }
    return instruments;
  };
}

type Stage = "store" | "download" | "webhook_wait" | "webhook_call" | "command" | "channel_call" | "send";

export function stageLatency(metrics: Registry, stage: Stage) {
  return metrics.histogram("switchboard_stage_seconds", "How long a message spends in a stage.", "stage").of(stage);
}

export const codeOf = (refusal: Refusal) => refusal.channel_code ?? "none";

export function refusalCounter(metrics: Registry, source: "api" | "reply") {
  const help = "Requests, frames and webhook replies that were refused.";
  const refusals = metrics.counter("switchboard_refusals_total", help, "source", "type", "code");
  return (refusal: Refusal) => void refusals.of(source, refusal.type, codeOf(refusal)).value++;
}

interface ChannelOutcome {
  kind: string;
  waitMs?: number;
  conflict?: boolean;
}

function resultOf({ kind, waitMs, conflict }: ChannelOutcome): string {
  if (kind === "unavailable") return conflict ? "conflict" : waitMs === undefined ? kind : "rate_limited";
  return kind === "refused" || kind === "unknown" || kind === "unauthorized" ? kind : "ok";
}

/** Counts one kind of call to the channels. Counting gives the result's label. */
export function channelCallCounter(metrics: Registry, call: "poll" | "download" | "send" | "change") {
  const calls = metrics.counter("switchboard_channel_calls_total", "Calls to channels.", "channel", "call", "result");
  return (channel: string, outcome: ChannelOutcome) => {
    const result = resultOf(outcome);
    calls.of(channel, call, result).value++;
    return result;
  };
}
