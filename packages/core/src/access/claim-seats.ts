import type { Id } from "@switchboard/shared/contract/ids";
import { ALLOWANCE_TIERS } from "@switchboard/shared/contract/limits";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { type AllowanceRow, covers, lockAllowances, readAllowances, seatOf } from "./allowances.ts";
import type { AppRow } from "./apps.ts";

/** Seats an app's contacts in another allowance, as far as it has room, with the messages that they have used. */
export async function moveSeats(sql: Queryable, app: Id<"app">, fromId: Id<"alw">, toId: Id<"alw">): Promise<void> {
  const allowances = await lockAllowances(sql, [fromId, toId]);
  const [from, to] = [allowances.get(fromId), allowances.get(toId)];
  if (!from || !to) throw new Error("An allowance is missing from a claim");

  const { seats } = await planSeats(sql, app, from, to);
  const written = [...seats].map(([person, used]) => ({ person, used }));
  await sql`
    insert into allowance_seats (allowance_id, person, messages_used)
    select ${to.id}, person, used from json_to_recordset(${rows(sql, written)}) s(person text, used int)
    on conflict (allowance_id, person) do update set messages_used = excluded.messages_used`;
}

/** What to tell a person before they claim an app, if its test messages to someone who has joined would be refused. */
export async function warnOfSeats(sql: Queryable, app: AppRow, toId: Id<"alw">): Promise<string | undefined> {
  if (!app.allowance_id) return undefined;
  const allowances = await readAllowances(sql, [app.allowance_id, toId]);
  const [from, to] = [allowances.get(app.allowance_id), allowances.get(toId)];
  if (!from || !to) return undefined;

  const { unseated, spent } = await planSeats(sql, app.id, from, to);
  const { contacts, messagesPerContact } = ALLOWANCE_TIERS[to.tier];
  const reasons = [
    unseated > 0 && `${unseated} of this app's contacts would be outside your allowance of ${contacts} contacts.`,
    spent > 0 &&
      `${spent} of this app's contacts would have used all ${messagesPerContact} messages of your allowance.`,
  ].filter(Boolean);
  if (reasons.length === 0) return undefined;
  return `${reasons.join(" ")} After the claim, test messages to them are refused. Live mode has no allowance.`;
}

/**
 * The seats of `to` after a claim, and how many joined contacts get none, or one with no message left.
 * A seat is a digest that differs by allowance, so it is found again through the app's contacts.
 */
async function planSeats(sql: Queryable, app: Id<"app">, from: AllowanceRow, to: AllowanceRow) {
  const contacts = await sql<{ channel: ChannelName; recipient: string; joined: boolean }[]>`
    select channel, recipient, exists (
      select from memberships m join senders s on s.id = m.sender_id
      where m.recipient = c.recipient and m.app_id = c.app_id and s.channel = c.channel) as joined
    from contacts c where app_id = ${app} and not livemode order by id`;
  const candidates = contacts
    .map((contact) => ({ ...contact, used: from.seats[seatOf(from.id, contact.channel, contact.recipient)] }))
    .filter(({ channel, joined, used }) => covers(to, channel) && (joined || used !== undefined))
    // Those who can be written to now go first, then those who wait for a seat, then those who left.
    .sort((a, b) => Number(b.joined) - Number(a.joined) || Number(a.used === undefined) - Number(b.used === undefined));

  const tier = ALLOWANCE_TIERS[to.tier];
  const seats = new Map(Object.entries(to.seats));
  const cutOff = { unseated: 0, spent: 0 };
  for (const { channel, recipient, joined, used = 0 } of candidates) {
    const person = seatOf(to.id, channel, recipient);
    if (!seats.has(person) && seats.size >= tier.contacts) {
      if (joined) cutOff.unseated++;
      continue;
    }
    const total = Math.min(tier.messagesPerContact, (seats.get(person) ?? 0) + used);
    if (joined && total === tier.messagesPerContact) cutOff.spent++;
    seats.set(person, total);
  }
  return { seats, ...cutOff };
}
