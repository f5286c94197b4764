import { ALLOWANCE_TIERS } from "@switchboard/shared/contract/limits";
import { rows } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import { type AllowanceRow, addSeats, covers, lockAllowancesOf, type Seat, seatOf } from "../access/allowances.ts";
import { type AppRow, hasExpired } from "../access/apps.ts";
import { type Membership, saveMemberships } from "../people/memberships.ts";
import { type Arrival, isNewMessage } from "./arrival.ts";
import { looksIssued, notices, readJoinCode } from "./join.ts";

const keyOf = ({ sender_id, recipient }: Omit<Membership, "app_id">) => `${sender_id}/${recipient}`;
const personOf = ({ lease, inbound }: Arrival) => ({ sender_id: lease.sender_id, recipient: inbound.person.recipient });

/** Gives each arrival on a shared sender to the app that its person had joined by then, and carries out joins. */
export async function routeSandbox({ sql, now }: Transaction, arrivals: Arrival[]): Promise<void> {
  if (arrivals.length === 0) return;
  const codes = arrivals.map(({ inbound }) => (isNewMessage(inbound) ? readJoinCode(inbound) : undefined));
  const inviting = arrivals.flatMap(({ invite }) => invite?.app_id ?? []);
  const [stored, apps] = await Promise.all([
    sql<Membership[]>`
      select m.* from json_to_recordset(${rows(sql, arrivals.map(personOf))}) p(sender_id text, recipient text)
      join memberships m on m.recipient = p.recipient and m.sender_id = p.sender_id`,
    codes.some(Boolean) || inviting.length > 0
      ? sql<(AppRow & { lapsed: boolean })[]>`
          select *, ${hasExpired(sql, now)} as lapsed
          from apps where id = any(${inviting}::text[])
            or (join_code = any(${codes.filter(Boolean) as string[]}::text[]) and status = 'active')`
      : [],
  ]);
  const allowances = await lockAllowancesOf(
    sql,
    apps.map(({ id, allowance_id }) => ({ app_id: id, allowance_id })),
  );
  const appByCode = indexBy(apps, ({ join_code }) => join_code);
  const appById = indexBy(apps, ({ id }) => id);
  const memberships = indexBy(stored, keyOf);
  const moved = new Map<string, Membership>();
  const seats: Seat[] = [];

  function takeSeat(allowance: AllowanceRow, { lease, inbound }: Arrival): boolean {
    const person = seatOf(allowance.id, lease.channel, inbound.person.recipient);
    if (person in allowance.seats) return true;
    if (Object.keys(allowance.seats).length >= ALLOWANCE_TIERS[allowance.tier].contacts) return false;
    allowance.seats[person] = 0;
    seats.push({ allowance_id: allowance.id, person });
    return true;
  }

  for (const [index, arrival] of arrivals.entries()) {
    const code = codes[index];
    const app = arrival.invite ? appById.get(arrival.invite.app_id) : code ? appByCode.get(code) : undefined;
    const key = keyOf(personOf(arrival));
    if (app?.lapsed) {
      // Joining would take the person from an app that works to one that has no key to read with.
      Object.assign(arrival, { notice: notices.expiredApp(app.name), invite: undefined, scope: undefined });
      continue;
    }
    if (app && !arrival.invite && memberships.get(key)?.app_id === app.id) {
      arrival.notice = notices.alreadyJoined(app.name);
    } else if (app) {
      const membership = { ...personOf(arrival), app_id: app.id };
      memberships.set(key, membership);
      moved.set(key, membership);
      const allowance = app.allowance_id && allowances.get(app.allowance_id);
      arrival.joins = true;
      if (allowance && !covers(allowance, arrival.lease.channel)) arrival.notice = notices.joinedUncovered(app.name);
      else if (allowance && !takeSeat(allowance, arrival)) arrival.notice = notices.joinedWithoutRoom(app.name);
      else arrival.notice = notices.joined(app.name);
    } else if (code && (looksIssued(code) || !memberships.has(key))) {
      arrival.notice = notices.unknownCode;
    } else if (!memberships.has(key) && isNewMessage(arrival.inbound)) {
      arrival.notice = notices.stranger;
    }
    const app_id = memberships.get(key)?.app_id;
    arrival.scope = app_id && { app_id, livemode: false };
  }

  await Promise.all([addSeats(sql, seats), saveMemberships(sql, [...moved.values()])]);
}
