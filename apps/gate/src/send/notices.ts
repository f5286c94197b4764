import type { Chat } from "@switchboard/channels/channel";
import type { Step } from "@switchboard/core/lanes/handler";
import type { AnsweredButtons } from "@switchboard/core/lanes/names";
import { readMessages } from "@switchboard/core/messages/messages";
import type { SenderRow } from "@switchboard/core/senders/senders";
import { SECOND } from "@switchboard/shared/contract/limits";
import { gateMetrics } from "../metrics.ts";
import { plainParts } from "../planning/plan.ts";
import type { Gate } from "../services.ts";
import { chatOf } from "./chat.ts";
import { handleFailure, paused } from "./failures.ts";
import type { NoticeJob, SendLaneContext } from "./jobs.ts";

/** Takes `once` buttons off the screen. Later taps count for nothing whether or not this works. */
async function removeButtons(
  gate: Gate,
  sender: SenderRow,
  chat: Chat,
  { answered, on, until }: AnsweredButtons,
  signal: AbortSignal,
): Promise<Step<never>> {
  const { sql, clock } = gate.runtime;
  const channel = gate.channels.get(sender.channel);
  if (!channel.removeButtons || sender.status !== "active") return {};
  // Read now, since an edit ahead in the lane may have replaced the buttons.
  const [message] = await readMessages(sql, [answered]);
  const part = message?.status !== "unsent" && message?.plan?.find(({ once }) => once);
  if (!part) return {};
  let wait: Step<never> | undefined = paused(sender, clock.now());
  if (!wait) {
    const outcome = await channel.removeButtons(chat, { part, channelMessageId: on }, signal);
    gateMetrics(gate.runtime).changed(sender, outcome);
    if (outcome.kind === "done" || outcome.kind === "refused") return {};
    wait = await handleFailure(gate, sender, outcome, clock.now() - 2 * SECOND, chat.recipient);
  }
  return clock.now() < until ? wait : {};
}

/** What the service itself tells a person, in words or with a read mark. It is no message of any app. */
export function createNotifier(gate: Gate) {
  const { runtime, channels } = gate;

  return async ({ sender, notice }: NoticeJob, { head, signal, holds }: SendLaneContext): Promise<Step<never>> => {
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

    // A text is retried until one call reaches the channel, whatever comes of that call.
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
    return hadNoEffect ? handleFailure(gate, sender, outcome, runtime.clock.now() - 10 * SECOND, recipient) : {};
  };
}
