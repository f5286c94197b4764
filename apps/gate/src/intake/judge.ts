import type { Channels } from "@switchboard/channels/channels";
import type { Command } from "@switchboard/shared/commands/command";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { planColumns, planSend } from "../content/plan.ts";
import type { Parsed, References } from "../content/prepare.ts";
import { allowance } from "../rules/allowance.ts";
import { appStatus } from "../rules/app-status.ts";
import { control } from "../rules/control.ts";
import { membership } from "../rules/membership.ts";
import { newContacts } from "../rules/new-contacts.ts";
import { replyOnly, window } from "../rules/reach.ts";
import type { Rule } from "../rules/rule.ts";
import { senderStatus } from "../rules/sender-status.ts";
import { throttled } from "../rules/throttled.ts";
import { checkFilesLast, checkTimes, timingColumns } from "../timing/intake.ts";
import type { Situation } from "./lookup.ts";
import { turnRule } from "./turns.ts";
import { isAccepted, type Verdict } from "./verdict.ts";

// Refusals that last come before those that pass, so that nobody waits only to be refused for good.
const BEFORE_CONTENT: Rule[] = [appStatus, senderStatus, membership, replyOnly];
const AFTER_CONTENT: Rule[] = [throttled, newContacts];

/** Why nothing at all may reach this contact, if so. */
export const barredFrom = (situation: Situation) => firstBreach(BEFORE_CONTENT, situation);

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
    const planned = planSend(send.id, send, setting);
    const isRefused = planned instanceof ServiceError;
    const goesAnytime = isRefused ? send.content.type === "template" : planned.parts.every(({ anytime }) => anytime);
    const timing = timingColumns(send, situation.now);
    const closed =
      checkTimes(timing, situation) ??
      checkFilesLast(timing, isRefused ? [] : planned.parts, references.files) ??
      (goesAnytime || timing.scheduled ? undefined : window(situation));
    const plan =
      control(situation, send.author) ??
      closed ??
      (isRefused ? planned : (allowance(situation, verdict.messages.length) ?? planned));
    if (plan instanceof ServiceError) {
      verdict.refusal ??= refuse(plan).refusal;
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
  const deferred = isAccepted(verdict) && firstBreach(AFTER_CONTENT, situation);
  return deferred ? refuse(deferred) : verdict;
}

function firstBreach(rules: Rule[], situation: Situation): ServiceError | undefined {
  for (const rule of rules) {
    const breach = rule(situation);
    if (breach) return breach;
  }
  return undefined;
}
