import type { Id } from "../contract/ids.ts";
import { ALLOWANCE_TIERS, type AllowanceTier } from "../contract/limits.ts";
import type { ChannelName } from "../contract/resources.ts";
import { digest } from "../runtime/secrets.ts";
import { indexBy } from "../util/collections.ts";
import type { Queryable } from "./database.ts";

export interface AllowanceRow {
  id: Id<"alw">;
  tier: AllowanceTier;
  expires_at: Date | null;
  /** Messages used, by the `seatOf` each contact who counts. */
  seats: Record<string, number>;
}

export function seatOf(allowance: Id<"alw">, channel: ChannelName, recipient: string): string {
  return digest(`${allowance}/${channel}/${recipient}`);
}

export async function readAllowances(sql: Queryable, ids: Id<"alw">[]): Promise<Map<Id<"alw">, AllowanceRow>> {
  const found = await sql<AllowanceRow[]>`
    select a.*, coalesce(
      (select json_object_agg(person, messages_used) from allowance_seats where allowance_id = a.id), '{}') as seats
    from allowances a where id = any(${ids}::text[])`;
  return indexBy(found, (row) => row.id);
}

/** Reads allowances that nobody else can change until the transaction ends. */
export async function lockAllowances(sql: Queryable, ids: Id<"alw">[]): Promise<Map<Id<"alw">, AllowanceRow>> {
  if (ids.length === 0) return new Map();
  // The seats are read by a later statement, whose snapshot has what the lock's last holder wrote.
  await sql`select from allowances where id = any(${ids}::text[]) order by id for no key update`;
  return readAllowances(sql, ids);
}

export function covers({ tier }: AllowanceRow, channel: ChannelName): boolean {
  return ALLOWANCE_TIERS[tier].channels.some((covered) => covered === channel);
}
