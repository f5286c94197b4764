import { randomUUID } from "node:crypto";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ChannelName, Sender } from "@switchboard/shared/contract/resources";
import { type Queryable, rows } from "@switchboard/shared/store/database";

/** The right to read one sender's updates. Whatever changes the sender's app or credentials voids the token. */
export interface Lease {
  sender_id: Id<"snd">;
  app_id: Id<"app"> | null;
  channel: ChannelName;
  credentials: string;
  problem: Sender["problem"] | null;
  cursor: string | null;
  token: string;
}

/** An unpaid bill stops only what a sender sends. */
const isReadable = (sql: Queryable) =>
  sql`(s.status = 'active' or (s.status = 'flagged' and s.status_reason = 'billing_problem'))`;

/** The senders that fall to this poller. By rendezvous hashing, so a poller's coming or going moves only its share. */
export function assignedSenders(sql: Queryable, worker: Id<"wrk">, channels: ChannelName[]) {
  return sql<{ sender_id: Id<"snd">; token: string | null }[]>`
    with pollers as materialized (select id from workers where role = 'poller' and standby is null)
    select f.sender_id, f.token from feeds f join senders s on s.id = f.sender_id
    where ${isReadable(sql)} and s.channel = any(${channels}::text[])
      and ${worker} = (select id from pollers order by md5(id || f.vendor_id) limit 1)`;
}

/** Changes whenever `assignedSenders` could, at a fraction of its cost. */
export async function assignmentDigest(sql: Queryable): Promise<string> {
  const [{ digest }] = await sql<[{ digest: string }]>`
    select concat_ws('/',
      (select sum(hashtext(id)) from workers where role = 'poller' and standby is null),
      (select sum(hashtext(sender_id || coalesce(token, ''))) from feeds),
      (select sum(hashtext(id)) from senders s where ${isReadable(sql)})) as digest`;
  return digest;
}

/** Takes those that no other living poller holds. That one lets go when it next rebalances. */
export async function takeLeases(sql: Queryable, worker: Id<"wrk">, senders: Id<"snd">[]): Promise<Lease[]> {
  if (senders.length === 0) return [];
  const token = randomUUID();
  const [, leases] = await sql.batch([
    sql`
      update feeds f set owner = ${worker}, token = ${token}
      from (
        select sender_id from feeds where sender_id = any(${senders}::text[])
          and (owner is null or owner = ${worker} or not exists (select from workers w where w.id = owner))
        for no key update skip locked) free
      where f.sender_id = free.sender_id`,
    sql<Lease[]>`
      select f.sender_id, s.app_id, s.channel, s.credentials, s.problem, f.cursor, f.token
      from feeds f join senders s on s.id = f.sender_id
      where f.sender_id = any(${senders}::text[]) and f.token = ${token}`,
  ]);
  return leases;
}

export async function releaseLeases(sql: Queryable, leases: Lease[]): Promise<void> {
  const held = leases.map(({ sender_id, token }) => ({ sender_id, token }));
  await sql`
    update feeds f set owner = null, token = null
    from json_to_recordset(${rows(sql, held)}) l(sender_id text, token text)
    where f.sender_id = l.sender_id and f.token = l.token`;
}
