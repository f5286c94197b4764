import type { Answer, Drafting, Gesture } from "@switchboard/core/commands/command";
import { about } from "@switchboard/core/conversations/facts";
import { latestChannelMessageId } from "@switchboard/core/messages/messages";
import { errors } from "@switchboard/shared/contract/errors";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { transact } from "@switchboard/shared/runtime/transaction";
import { InFlight, pause, sharedAbort, within } from "@switchboard/shared/util/async";
import { loadContexts, type SendContext } from "../context/lookup.ts";
import { barredFrom, firstBreach } from "../rules/rules.ts";
import { chatOf, endTyping, typingKey } from "../send/chat.ts";
import { handleFailure, paused } from "../send/failures.ts";
import type { Gate } from "../services.ts";
import { showDraft } from "./drafts.ts";

const TYPING_LASTS_MS = MINUTE;

const skipped = (reason: string): Answer => ({ messages: [], deliveredAs: { type: "skipped", reason } });

/** Typing, drafts and read marks. They pass the rules about who may be reached, and are never stored. */
export function startGestures(gate: Gate) {
  const { runtime, channels } = gate;
  const { redis, clock, timing } = runtime;
  const stopping = sharedAbort();
  const renewals = new InFlight();

  async function judge(gesture: Gesture): Promise<SendContext> {
    const [context] = await transact(runtime, (tx) => loadContexts(tx, channels, [gesture]));
    if (!context || context instanceof ServiceError) throw context;
    // Typing promises an answer, so it is judged as one. It spends no allowance or budget.
    const answer = {
      moment: "admission",
      author: gesture.author,
      answers_at: context.conversation.last_inbound_at,
    } as const;
    const barred =
      gesture.gesture === "typing_on"
        ? firstBreach({ ...context, allowance: undefined, start: undefined }, { ...answer, parts: [] })
        : barredFrom(context);
    if (barred) throw barred;
    return context;
  }

  /** The channel's id of the person's last message, where the channel needs one. */
  async function latestOf({ conversation }: SendContext): Promise<string | undefined> {
    if (!channels.get(conversation.channel).markRead) return undefined;
    return latestChannelMessageId(runtime.sql, conversation.id);
  }

  async function show(context: SendContext) {
    const { sender, conversation } = context;
    if (paused(sender, clock.now())) return;
    const chat = chatOf(runtime, sender, conversation);
    const outcome = await channels.get(conversation.channel).showTyping(chat, await latestOf(context), stopping.signal);
    // A request to type less often is no reason to hold up the sender's messages.
    if (outcome.kind === "unauthorized") await handleFailure(gate, sender, outcome, clock.now());
  }

  async function markRead(context: SendContext): Promise<Answer> {
    const { sender, conversation } = context;
    const latest = await latestOf(context);
    if (!latest) return skipped("The contact has sent nothing to mark as read.");
    const signal = AbortSignal.timeout(timing.commandDeadlineMs * 0.7);
    const outcome = await channels
      .get(conversation.channel)
      .markRead?.(chatOf(runtime, sender, conversation), latest, signal);
    if (outcome?.kind === "refused") return { messages: [], refusal: outcome.refusal };
    if (outcome?.kind === "unavailable") throw errors.channelUnreachable(outcome.reason, outcome.waitMs);
    if (outcome?.kind !== "unauthorized") return { messages: [] };
    await handleFailure(gate, sender, outcome, clock.now());
    throw errors.senderInactive("flagged", about(conversation));
  }

  async function keepTyping(gesture: Gesture, key: string, until: number, everyMs: number) {
    for (;;) {
      await pause(everyMs, stopping.signal);
      const isOurs = !stopping.signal.aborted && (await redis.get(key))?.endsWith(gesture.requestId);
      if (!isOurs || clock.now() >= until) return;
      await show(await judge(gesture));
    }
  }

  async function beginTyping(gesture: Gesture, context: SendContext) {
    const key = typingKey(runtime, context.conversation.id);
    const now = clock.now();
    // An agent may say so on every token, and the channel takes about one call a second.
    const shownAt = Number.parseInt((await redis.get(key)) ?? "0", 10);
    const isDue = now - shownAt >= SECOND;
    await redis.set(key, `${isDue ? now : shownAt} ${gesture.requestId}`, "PX", TYPING_LASTS_MS);
    const everyMs = context.traits.typingLastsMs * timing.typingRenewal;
    renewals.add(keepTyping(gesture, key, now + TYPING_LASTS_MS, everyMs));
    // Waiting keeps the indicator ahead of the agent's next send.
    if (isDue) await within(2 * SECOND, show(context));
  }

  return {
    async make(gesture: Gesture | Drafting, deadline: number): Promise<Answer> {
      if (gesture.gesture === "draft") return showDraft(gate, gesture, deadline, latestOf);
      const context = await judge(gesture);
      const { channel, id, has_written } = context.conversation;
      const { traits, sender } = context;
      const action = gesture.gesture === "read" ? "read" : "typing";
      if (!channels.get(channel).abilities(sender.state, context.conversation).actions[action]) {
        return skipped(`This ${channel} sender has no ${action === "read" ? "read receipts" : "typing indicator"}.`);
      }
      if (action === "read") return markRead(context);
      if (!has_written && (traits.needsConsent || traits.windowMs)) return skipped("The contact has not written yet.");
      if (gesture.gesture === "typing_on") await beginTyping(gesture, context);
      if (gesture.gesture === "typing_off") await endTyping(runtime, [id]);
      return { messages: [] };
    },
    async stop() {
      stopping.abort();
      await renewals.finished();
    },
  };
}
