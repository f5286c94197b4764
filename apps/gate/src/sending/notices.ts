import { SECOND } from "@switchboard/shared/contract/limits";
import type { Head } from "@switchboard/shared/lanes/claim";
import type { Holds, Step } from "@switchboard/shared/lanes/handler";
import { plainParts } from "../content/plan.ts";
import { gateMetrics } from "../metrics.ts";
import { chatOf } from "../route.ts";
import type { Gate } from "../services.ts";
import { removeButtons } from "./answered.ts";
import type { Item, NoticeJob } from "./load.ts";
import { heedTrouble, paused } from "./trouble.ts";

/** What the service itself tells a person, in words or with a read mark. It is no message of any app. */
export function createNotifier(gate: Gate) {
  const { runtime, channels } = gate;

  return async (
    { sender, notice }: NoticeJob,
    head: Head<Item>,
    signal: AbortSignal,
    holds: Holds,
  ): Promise<Step<never>> => {
    if ("answered" in notice)
      return removeButtons(gate, sender, chatOf(runtime, sender, notice, holds), notice, signal);
    if (head.interrupted || sender.status !== "active") return {};
    const channel = channels.get(sender.channel);
    const chat = () => chatOf(runtime, sender, notice, holds);
    if ("read" in notice) {
      // A mark that fails is not worth holding up the answer behind it.
      if (channel.abilities(sender.state).actions.read) await channel.markRead?.(chat(), notice.read, signal);
      return {};
    }

    // Words are tried until the channel has heard them once, whatever it then says.
    const [part] = plainParts({ type: "text", text: notice.text }, channel);
    if (!part) return {};
    const { recipient } = notice;
    const call = { sender, recipient, line: head.lane.target, priority: "other" } as const;
    const held = paused(sender, runtime.clock.now()) ?? (await gate.pacer.pace(call, signal));
    if (held) return held;
    const startedAt = performance.now();
    const outcome = await channel.send(chat(), { part }, signal);
    gateMetrics(runtime).called(sender, undefined, outcome, startedAt);
    const hadNoEffect = outcome.kind === "unavailable" || outcome.kind === "unauthorized";
    return hadNoEffect ? heedTrouble(gate, sender, outcome, runtime.clock.now() - 10 * SECOND, recipient) : {};
  };
}
