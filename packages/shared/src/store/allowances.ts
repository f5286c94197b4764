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

/**
 * Locks the allowances that apps were last seen to have, and gives them by those ids. An app that was claimed since
 * has lost that allowance, and gets its owner's in its place.
 */
export async function lockAllowancesOf(sql: Queryable, apps: { app_id: Id<"app">; allowance_id?: Id<"alw"> | null }[]) {
  const locked = await lockAllowances(
    sql,
    apps.flatMap(({ allowance_id }) => allowance_id ?? []),
  );
  for (const { app_id, allowance_id } of apps) {
    if (!allowance_id || locked.has(allowance_id)) continue;
    const [moved] = await sql<{ id: Id<"alw"> }[]>`
      select allowance_id as id from apps where id = ${app_id} and allowance_id is not null`;
    const current = moved && (locked.get(moved.id) ?? (await lockAllowances(sql, [moved.id])).get(moved.id));
    if (current) locked.set(allowance_id, current).set(current.id, current);
  }
  return locked;
}

export function covers({ tier }: AllowanceRow, channel: ChannelName): boolean {
  return ALLOWANCE_TIERS[tier].channels.some((covered) => covered === channel);
}
