import type { Chat } from "@switchboard/channels/channel";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { Step } from "@switchboard/shared/lanes/handler";
import type { Answered } from "@switchboard/shared/lanes/names";
import type { MessageRow } from "@switchboard/shared/store/messages";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { gateMetrics } from "../metrics.ts";
import type { Gate } from "../services.ts";
import { heedTrouble, paused } from "./trouble.ts";

/** Takes `once` buttons off the screen. Later taps count for nothing whether or not this works. */
export async function removeButtons(
  gate: Gate,
  sender: SenderRow,
  chat: Chat,
  { answered, on, until }: Answered,
  signal: AbortSignal,
): Promise<Step<never>> {
  const { sql, clock } = gate.runtime;
  const channel = gate.channels.get(sender.channel);
  if (!channel.removeButtons || sender.status !== "active") return {};
  // Read now, since an edit ahead in the lane may have replaced the buttons.
  const [message] = await sql<Pick<MessageRow, "plan">[]>`
    select plan from messages where id = ${answered} and status <> 'unsent'`;
  const part = message?.plan?.find(({ once }) => once);
  if (!part) return {};
  let wait: Step<never> | undefined = paused(sender, clock.now());
  if (!wait) {
    const outcome = await channel.removeButtons(chat, { part, channelMessageId: on }, signal);
    gateMetrics(gate.runtime).changed(sender, outcome);
    if (outcome.kind === "done" || outcome.kind === "refused") return {};
    wait = await heedTrouble(gate, sender, outcome, clock.now() - 2 * SECOND, chat.recipient);
  }
  return clock.now() < until ? wait : {};
}
