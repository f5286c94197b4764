import type { Id } from "@switchboard/shared/contract/ids";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { Metrics } from "@switchboard/shared/metrics/metrics";
import type { Logger } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

// The metrics that more than one role feeds.

/** Makes a role's instruments once for each runtime, so that any code with the runtime can reach them. */
export function perRuntime<T>(create: (runtime: Runtime) => T): (runtime: Runtime) => T {
  const made = new WeakMap<Metrics, T>();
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

/** Gives a function that takes a span in milliseconds. One that began on another machine's clock can come out negative. */
export function stageLatency(metrics: Metrics, stage: Stage) {
  const histogram = metrics.histogram("switchboard_stage_seconds", "How long a message spends in a stage.", "stage");
  histogram.zero({ stage });
  const series = histogram.labels(stage);
  return (ms: number) => series.observe(Math.max(0, ms) / 1000);
}

export const codeOf = (refusal: Refusal) => refusal.channel_code ?? "none";

export function refusalCounter(metrics: Metrics, source: "api" | "reply") {
  const help = "Requests, frames and webhook replies that were refused.";
  const refusals = metrics.counter("switchboard_refusals_total", help, "source", "type", "code");
  return (refusal: Refusal) => void refusals.labels(source, refusal.type, codeOf(refusal)).inc();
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
export function channelCallCounter(metrics: Metrics, call: "poll" | "download" | "send" | "change") {
  const calls = metrics.counter("switchboard_channel_calls_total", "Calls to channels.", "channel", "call", "result");
  return (channel: string, outcome: ChannelOutcome) => {
    const result = resultOf(outcome);
    calls.labels(channel, call, result).inc();
    return result;
  };
}

/** What follows from an event is logged under an id that every role can work out, so none is stored or passed. */
export const requestIdOf = (event: Id<"evt">): Id<"req"> => `req_${event.slice("evt_".length)}`;

/** The logger, if it shows the happy path. With `debug?.debug({...})` not even the fields are built otherwise. */
export const ifDebugging = (log: Logger) => (log.isLevelEnabled("debug") ? log : undefined);
