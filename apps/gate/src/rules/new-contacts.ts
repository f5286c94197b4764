import { errors } from "@switchboard/shared/contract/errors";
import { DAY, HOUR } from "@switchboard/shared/contract/limits";
import type { Budget, Rule } from "./rule.ts";

const WARM_UP_MS = 14 * DAY;
const COLD_SHARE = 1 / 5;

const BUDGETS: { name: Budget; windowMs: number; per: string }[] = [
  { name: "hour", windowMs: HOUR, per: "an hour for this sender" },
  { name: "day", windowMs: DAY, per: "a day for this sender" },
  { name: "plan", windowMs: DAY, per: "a day for this account's plan" },
];

/** Budgets for starting conversations, over sliding windows. Of several that are used up, the slowest to clear is named. */
export const newContacts: Rule = ({ start, sender, now }) => {
  if (!start || start.counted) return undefined;
  const warmth = start.warmsUp ? Math.min(1, Math.max(0, now - sender.created_at.getTime()) / WARM_UP_MS) : 1;
  const share = COLD_SHARE + (1 - COLD_SHARE) * warmth;
  // What the operator has set for this sender needs no warming up, and a day's budget replaces the plan's too.
  const own = { hour: sender.starts_per_hour, day: sender.starts_per_day };

  const [slowest] = BUDGETS.flatMap(({ name, windowMs, per }) => {
    if (name === "plan" && own.day) return [];
    const limit =
      name === "plan" ? start.limits.plan : (own[name] ?? Math.max(1, Math.round(start.limits[name] * share)));
    // There is room again when this one leaves the window.
    const blocking = start.spent[name].at(-limit);
    return blocking === undefined ? [] : { budget: `${limit} new contacts ${per}`, waitMs: blocking + windowMs - now };
  }).sort((a, b) => b.waitMs - a.waitMs);
  return slowest && errors.newContactLimit(slowest.budget, slowest.waitMs, { sender: sender.id });
};
