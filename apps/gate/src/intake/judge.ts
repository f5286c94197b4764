import type { Channels } from "@switchboard/channels/channels";
import type { Command } from "@switchboard/shared/commands/command";
import type { Send } from "@switchboard/shared/contract/send";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { planColumns, planPastWindow, planSend, templateFallbackOf } from "../content/plan.ts";
import type { Parsed, References } from "../content/prepare.ts";
import type { Route } from "../route.ts";
import { barredFrom, firstBreach, isWindowClosed } from "../rules/rules.ts";
import { checkFilesLast, checkTimes, timingColumns } from "../timing/intake.ts";
import type { Situation } from "./lookup.ts";
import { turnRule } from "./turns.ts";
import type { Verdict } from "./verdict.ts";

/** Every rule but pacing, which needs Redis. */
export function judge(
  command: Command,
  situation: Situation | ServiceError,
  { channels, references, parsed }: { channels: Channels; references: References; parsed: Parsed },
): Verdict {
  if (situation instanceof ServiceError) return { command, messages: [], refusal: situation.refusal };
  const refuse = ({ refusal }: ServiceError): Verdict => {
    // A conversation that is never born has no id to name.
    return {
      command,
      situation,
      messages: [],
      refusal: situation.unborn ? { ...refusal, conversation: undefined } : refusal,
    };
  };
  const barred = barredFrom(situation) ?? turnRule(command, situation);
  if (barred) return refuse(barred);
  if (situation.stale) return refuse(situation.stale);

  const { route, sender } = situation;
  const setting = { channel: channels.get(route.channel), route, state: sender.state, references, parsed };
  const now = new Date(situation.now);
  const verdict: Verdict = { command, situation, messages: [] };
  for (const send of command.sends) {
    const timing = timingColumns(send, situation.now);
    const fallback = situation.traits.windowMs ? templateFallbackOf(send) : undefined;
    const isTooLate = fallback && !timing.scheduled && isWindowClosed(situation);
    const plan = isTooLate ? planPastWindow(send.id, send, setting) : planSend(send.id, send, setting);
    const isRefused = plan instanceof ServiceError;
    const answers_at = timing.scheduled ? undefined : answeredAt(command, send, route, references);
    const breach =
      checkTimes(timing, situation.now) ??
      checkFilesLast(timing, isRefused ? [] : plan.parts, references.files) ??
      firstBreach(situation, {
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
      app_id: route.app_id,
      livemode: route.livemode,
      conversation_id: route.id,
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
  if (verdict.refusal && situation.lease && !command.replyKey) verdict.messages = [];
  return verdict;
}

/** When the person wrote what a send directly answers, if it is such an answer. */
function answeredAt({ replyKey }: Command, send: Send, route: Route, { messages }: References) {
  if (replyKey || send.turn || typeof send.if_latest === "string") return route.last_inbound_at;
  const quoted = send.reply_to && messages.get(send.reply_to);
  return quoted?.direction === "in" ? quoted.created_at : undefined;
}
