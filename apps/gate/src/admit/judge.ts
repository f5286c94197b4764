import type { Channels } from "@switchboard/channels/channels";
import type { Command } from "@switchboard/core/commands/command";
import type { ConversationFacts } from "@switchboard/core/conversations/facts";
import { planColumns } from "@switchboard/core/messages/changes";
import type { Send } from "@switchboard/shared/contract/send";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { SendContext } from "../context/lookup.ts";
import { planPastWindow, planSend, templateFallbackOf } from "../planning/plan.ts";
import type { Parsed, References } from "../planning/references.ts";
import { checkFilesLast, checkTimes, timingColumns } from "../planning/times.ts";
import { barredFrom, firstBreach, isWindowClosed } from "../rules/rules.ts";
import { turnRule } from "./turns.ts";
import type { Verdict } from "./verdict.ts";

/** Every rule but pacing, which needs Redis. */
export function judge(
  command: Command,
  context: SendContext | ServiceError,
  { channels, references, parsed }: { channels: Channels; references: References; parsed: Parsed },
): Verdict {
  if (context instanceof ServiceError) return { command, messages: [], refusal: context.refusal };
  const refuse = ({ refusal }: ServiceError): Verdict => {
    // A refused start makes no conversation, so its id is left out.
    return {
      command,
      context,
      messages: [],
      refusal: context.newRows ? { ...refusal, conversation: undefined } : refusal,
    };
  };
  const barred = barredFrom(context) ?? turnRule(command, context);
  if (barred) return refuse(barred);
  if (context.stale) return refuse(context.stale);

  const { conversation, sender } = context;
  const planContext = {
    channel: channels.get(conversation.channel),
    conversation,
    state: sender.state,
    references,
    parsed,
  };
  const now = new Date(context.now);
  const verdict: Verdict = { command, context, messages: [] };
  for (const send of command.sends) {
    const timing = timingColumns(send, context.now);
    const fallback = context.traits.windowMs ? templateFallbackOf(send) : undefined;
    const isTooLate = fallback && !timing.scheduled && isWindowClosed(context);
    const plan = isTooLate ? planPastWindow(send.id, send, planContext) : planSend(send.id, send, planContext);
    const isRefused = plan instanceof ServiceError;
    const answers_at = timing.scheduled ? undefined : answeredAt(command, send, conversation, references);
    const breach =
      checkTimes(timing, context.now) ??
      checkFilesLast(timing, isRefused ? [] : plan.parts, references.files) ??
      firstBreach(context, {
        moment: timing.scheduled ? "scheduling" : "admission",
        author: send.author,
        answers_at,
        expires_at: timing.expires_at,
        parts: isRefused ? [{ anytime: isTooLate || send.content.type === "template" }] : plan.parts,
        unshowable: isRefused ? plan : undefined,
        ahead: verdict.messages.length,
      });
    if (breach || isRefused) {
      verdict.refusal ??= refuse(breach ?? (plan as ServiceError)).refusal;
      continue;
    }
    const columns = planColumns(send.content, plan);
    verdict.messages.push({
      id: send.id,
      app_id: conversation.app_id,
      livemode: conversation.livemode,
      conversation_id: conversation.id,
      direction: "out",
      status: "queued",
      content: send.content,
      plan: columns.plan,
      delivered_as: columns.delivered_as,
      sent_instead: plan.instead,
      fallback: plan.instead ? undefined : fallback,
      answers_at,
      turn_id: send.turn,
      parts: plan.parts.length > 1 ? { total: plan.parts.length, ids: [] } : undefined,
      on_unknown: send.on_unknown === "resend" ? "resend" : undefined,
      if_latest: timing.if_latest,
      scheduled: timing.scheduled,
      send_at: timing.send_at,
      expires_at: timing.expires_at,
      author: send.author,
      author_name: send.author === "human" ? send.author_name : undefined,
      then_control: send.then_control,
      metadata: send.metadata,
      reply_to: send.reply_to,
      request_id: command.requestId,
      reply_key: verdict.messages.length === 0 ? command.replyKey : undefined,
      created_at: now,
      updated_at: now,
    });
  }
  // A turn stays open for a corrected answer, so none of a refused one goes. A webhook has no second try.
  if (verdict.refusal && context.lease && !command.replyKey) verdict.messages = [];
  return verdict;
}

/** When the person wrote what a send directly answers, if it is such an answer. */
function answeredAt({ replyKey }: Command, send: Send, conversation: ConversationFacts, { messages }: References) {
  if (replyKey || send.turn || typeof send.if_latest === "string") return conversation.last_inbound_at;
  const quoted = send.reply_to && messages.get(send.reply_to);
  return quoted?.direction === "in" ? quoted.created_at : undefined;
}
