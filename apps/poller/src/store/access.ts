import { iso } from "@switchboard/shared/runtime/clock";
import { digest } from "@switchboard/shared/runtime/secrets";
import { type Queryable, rows } from "@switchboard/shared/store/database";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { uniqueBy } from "@switchboard/shared/util/collections";
import { notices } from "../join.ts";
import { reconcileAliases } from "./aliases.ts";
import { type Arrival, isNewMessage, type Routed } from "./arrival.ts";

/** These make no contact and no event, and a block must be honoured whoever it is from. */
const ALWAYS_HEARD = ["blocked", "unblocked", "renamed", "marketing"];

const keyOf = ({ lease, inbound }: Arrival) => `${lease.sender_id}/${inbound.person.recipient}`;

/** For arrivals on senders that are by invitation: takes those of people who are not admitted away from the app. */
export async function guardAccess(tx: Transaction, arrivals: Routed[]): Promise<void> {
  if (arrivals.length === 0) return;
  await reconcileAliases(tx, arrivals);
  const admitted = await findAdmitted(tx.sql, arrivals);
  const strangers: Arrival[] = [];
  for (const arrival of arrivals) {
    if (arrival.invite) admitted.add(keyOf(arrival));
    if (!admitted.has(keyOf(arrival)) && !ALWAYS_HEARD.includes(arrival.inbound.kind)) strangers.push(arrival);
  }
  for (const stranger of strangers) stranger.scope = undefined;
  const speaking = strangers.filter(({ inbound }) => isNewMessage(inbound) || inbound.kind === "tap");
  await tellOnce(tx, uniqueBy(speaking, keyOf));
}

async function findAdmitted(sql: Queryable, arrivals: Routed[]): Promise<Set<string>> {
  const people = uniqueBy(arrivals, keyOf).map(({ lease, inbound }) => ({
    sender_id: lease.sender_id,
    recipient: inbound.person.recipient,
  }));
  const found = await sql<{ key: string }[]>`
    select p.sender_id || '/' || p.recipient as key
    from json_to_recordset(${rows(sql, people)}) p(sender_id text, recipient text)
    cross join lateral (select id from contacts where recipient = p.recipient offset 0) t
    cross join lateral (
      select admitted from conversations where contact_id = t.id and sender_id is not distinct from p.sender_id limit 1) c
    where c.admitted`;
  return new Set(found.map(({ key }) => key));
}

async function tellOnce({ sql, now }: Transaction, strangers: Arrival[]): Promise<void> {
  if (strangers.length === 0) return;
  const personOf = (stranger: Arrival) => digest(keyOf(stranger));
  const people = strangers.map((it) => ({ sender_id: it.lease.sender_id, person: personOf(it), created_at: iso(now) }));
  const added = await sql<{ person: string }[]>`
    insert into turned_away select * from json_populate_recordset(null::turned_away, ${rows(sql, people)})
    on conflict do nothing returning person`;
  const untold = new Set(added.map(({ person }) => person));
  for (const stranger of strangers) if (untold.has(personOf(stranger))) stranger.notice = notices.invitedOnly;
}
