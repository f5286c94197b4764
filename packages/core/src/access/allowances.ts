import { beyondAllowance } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { ALLOWANCE_TIERS, type AllowanceTier } from "@switchboard/shared/contract/limits";
import type { Allowance, ChannelName } from "@switchboard/shared/contract/resources";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";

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

export async function createAllowance({ sql, now }: Transaction, tier: AllowanceTier, expiresAt?: number) {
  const id = newId("alw", now);
  await sql`insert into allowances (id, tier, expires_at) values (${id}, ${tier}, ${expiresAt ? iso(expiresAt) : null})`;
  return id;
}

/** One contact's place in an allowance. `person` is their `seatOf`. */
export interface Seat {
  allowance_id: Id<"alw">;
  person: string;
}

export async function addSeats(sql: Queryable, seats: Seat[]): Promise<void> {
  if (seats.length === 0) return;
  await sql`
    insert into allowance_seats (allowance_id, person)
    select * from json_to_recordset(${rows(sql, seats)}) s(allowance_id text, person text)`;
}

export function chargeSeats(sql: Queryable, charges: (Seat & { count: number })[]) {
  if (charges.length === 0) return undefined;
  return sql`
    update allowance_seats s set messages_used = messages_used + c.count
    from json_to_recordset(${rows(sql, charges)}) c(allowance_id text, person text, count integer)
    where s.allowance_id = c.allowance_id and s.person = c.person`;
}
