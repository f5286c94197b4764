import { errors } from "@switchboard/shared/contract/errors";
import { about } from "../route.ts";
import type { Rule } from "./rule.ts";

// Whom a sender may write to, beyond those who have just written. A channel's traits say which of these apply.

export const replyOnly: Rule = ({ route, sender }) =>
  sender.reply_only && !route.has_written ? errors.replyOnly(about(route)) : undefined;

/** Judged only when a message is due to leave: the start that it refuses makes the conversation to record consent on. */
export const consent: Rule = ({ route, traits }) =>
  traits.needsConsent && !route.has_written && !route.opted_in ? errors.noConsent(about(route)) : undefined;

/** Does not bind the parts that may go at any time. */
export const window: Rule = ({ route, traits, now }) =>
  traits.windowMs && (route.window_until?.getTime() ?? 0) <= now ? errors.windowClosed(about(route)) : undefined;
