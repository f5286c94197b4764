import { errors } from "@switchboard/shared/contract/errors";
import { ALLOWANCE_TIERS } from "@switchboard/shared/contract/limits";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import { covers, seatOf } from "@switchboard/shared/store/allowances";
import { about } from "../route.ts";
import type { Facts } from "./rule.ts";

/** Judges one more message, after `ahead` of the same command. Only sandbox sends have an allowance. */
export function allowance({ route, allowance }: Facts, ahead: number): ServiceError | undefined {
  if (!allowance) return undefined;
  if (!covers(allowance, route.channel)) return errors.channelNotIncluded(allowance.tier, about(route));
  const used = allowance.seats[seatOf(allowance.id, route.channel, route.recipient)];
  if (used === undefined) return errors.allowanceFull(allowance.tier, about(route));
  const limit = ALLOWANCE_TIERS[allowance.tier].messagesPerContact;
  return used + ahead >= limit ? errors.allowanceUsed(allowance.tier, limit, about(route)) : undefined;
}
