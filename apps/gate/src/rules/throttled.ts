import { errors } from "@switchboard/shared/contract/errors";
import type { Rule } from "./rule.ts";

/** A throttled sender starts nothing. Its replies still go. */
export const throttled: Rule = ({ start, sender, now }) => {
  const waitMs = (sender.throttled_until?.getTime() ?? 0) - now;
  return start && waitMs > 0 ? errors.senderThrottled(waitMs, { sender: sender.id }) : undefined;
};
