// The gate's rules, as one list. It is applied when a send is admitted, and again before each call to the channel.

import { covers, seatOf } from "@switchboard/core/access/allowances";
import { about } from "@switchboard/core/conversations/facts";
import type { SenderRow } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { ALLOWANCE_TIERS, DAY } from "@switchboard/shared/contract/limits";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { newContacts } from "./new-contacts.ts";
import type { Facts, MessageRule, Outgoing, Rule } from "./rule.ts";

/** The app's keys are refused at the door, but a webhook's reply and a queued send come with no key. */
const appStatus: Rule = ({ conversation: { app_status } }) =>
  app_status === "active" ? undefined : app_status === "expired" ? errors.keyExpired() : errors.appSuspended();

const senderStatus: Rule = ({ conversation, sender }) =>
  sender.status === "active" ? undefined : errors.senderInactive(sender.status, about(conversation));

/** A shared sender reaches only people who are joined to the sending app. */
const membership: Rule = ({ conversation, sender }) =>
  sender.app_id === null && !conversation.joined ? errors.notJoined(about(conversation)) : undefined;

const replyOnly: Rule = ({ conversation, sender }) =>
  sender.reply_only && !conversation.has_written ? errors.replyOnly(about(conversation)) : undefined;

/** While staff have the conversation, the agent shows the contact nothing. Whatever names no author is the agent's. */
export const control = ({ conversation }: Pick<Facts, "conversation">, { author }: Pick<Outgoing, "author">) =>
  conversation.control === "human" && (author ?? "agent") === "agent"
    ? errors.humanInControl(about(conversation))
    : undefined;

/** Someone who has opted out gets only direct answers to what they wrote within the last day. */
const optOut: MessageRule = ({ conversation, now }, { answers_at, parts }) => {
  if (answers_at && now - answers_at.getTime() < DAY) return undefined;
  if (conversation.opted_out_at) return errors.optedOut("messages", about(conversation));
  const isUnwanted = conversation.marketing_opted_out_at && parts.some(({ marketing }) => marketing);
  return isUnwanted ? errors.optedOut("marketing", about(conversation)) : undefined;
};

/** An edit shows the contact new words, so it needs what a new message would. */
export const barredEdit = (facts: Facts, { author, answers_at }: Pick<Outgoing, "author" | "answers_at">) =>
  control(facts, { author }) ?? optOut(facts, { moment: "call", answers_at, parts: [] });

export const expiry = ({ conversation, now }: Facts, { expires_at }: Pick<Outgoing, "expires_at">) =>
  expires_at && expires_at.getTime() <= now ? errors.expired(about(conversation)) : undefined;

/** A start passes on admission, because it makes the conversation on which consent can be recorded. */
const consent: MessageRule = ({ conversation, traits }, { moment }) =>
  moment === "call" && traits.needsConsent && !conversation.has_written && !conversation.opted_in
    ? errors.noConsent(about(conversation))
    : undefined;

export const isWindowClosed = ({ conversation, traits, now }: Facts) =>
  traits.windowMs !== undefined && (conversation.window_until?.getTime() ?? 0) <= now;

/** The window may have opened by the time that a scheduled message is due. */
const window: MessageRule = (facts, { moment, parts }) =>
  moment !== "scheduling" && isWindowClosed(facts) && !parts.every(({ anytime }) => anytime)
    ? errors.windowClosed(about(facts.conversation))
    : undefined;

const showable: MessageRule = (_, { unshowable }) => unshowable;

/** Only sandbox sends have an allowance. */
const allowance: MessageRule = ({ conversation, allowance }, { ahead = 0 }) => {
  if (!allowance) return undefined;
  if (!covers(allowance, conversation.channel)) return errors.channelNotIncluded(allowance.tier, about(conversation));
  const used = allowance.seats[seatOf(allowance.id, conversation.channel, conversation.recipient)];
  if (used === undefined) return errors.allowanceFull(allowance.tier, about(conversation));
  const limit = ALLOWANCE_TIERS[allowance.tier].messagesPerContact;
  return used + ahead >= limit ? errors.allowanceUsed(allowance.tier, limit, about(conversation)) : undefined;
};

/** A throttled sender starts nothing. Its replies still go. */
const throttled: Rule = ({ start, sender, now }) => {
  const waitMs = (sender.throttled_until?.getTime() ?? 0) - now;
  return start && waitMs > 0 ? errors.senderThrottled(waitMs, { sender: sender.id }) : undefined;
};

const CONVERSATION_RULES: Rule[] = [appStatus, senderStatus, membership, replyOnly];

// Permanent refusals come before retryable ones, so that callers do not retry in vain.
const RULES: MessageRule[] = [
  ...CONVERSATION_RULES,
  control,
  optOut,
  expiry,
  consent,
  window,
  showable,
  allowance,
  throttled,
  newContacts,
];

/** The first rule that a message breaks. */
export function firstBreach(facts: Facts, message: Outgoing): ServiceError | undefined {
  for (const rule of RULES) {
    const breach = rule(facts, message);
    if (breach) return breach;
  }
  return undefined;
}

/** Why nothing at all may reach this contact, not even a read mark or an unsend. */
export function barredFrom(facts: Facts): ServiceError | undefined {
  return CONVERSATION_RULES.reduce<ServiceError | undefined>((breach, rule) => breach ?? rule(facts), undefined);
}

/** Test keys use shared senders and live keys dedicated ones. A conversation is in its sender's mode from birth. */
export function mode(scope: Scope, sender: SenderRow): ServiceError | undefined {
  const dedicated = sender.app_id !== null;
  return dedicated === scope.livemode ? undefined : errors.wrongMode(scope.livemode, { sender: sender.id });
}
