import { beyondAllowance } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { ALLOWANCE_TIERS } from "@switchboard/shared/contract/limits";
import type { Allowance } from "@switchboard/shared/contract/resources";
import { iso } from "@switchboard/shared/runtime/clock";
import { readAllowances } from "@switchboard/shared/store/allowances";
import type { Queryable } from "@switchboard/shared/store/database";

export async function describeAllowance(sql: Queryable, id: Id<"alw"> | null): Promise<Allowance | undefined> {
  const allowance = id && (await readAllowances(sql, [id])).get(id);
  if (!allowance) return undefined;
  const tier = ALLOWANCE_TIERS[allowance.tier];
  const seats = Object.values(allowance.seats);
  const limit = tier.contacts * tier.messagesPerContact;
  const used = seats.reduce((sum, count) => sum + count, 0);
  return {
    tier: allowance.tier,
    scope: allowance.tier === "anonymous" ? "app" : "person",
    channels: [...tier.channels],
    contacts: { limit: tier.contacts, used: seats.length },
    messages_per_contact: tier.messagesPerContact,
    messages: { limit, used, remaining: limit - used },
    upgrade: beyondAllowance(allowance.tier),
    expires_at: allowance.expires_at ? iso(allowance.expires_at) : undefined,
  };
}
