import { randomUUID } from "node:crypto";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ChannelName, Sender } from "@switchboard/shared/contract/resources";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { SenderRow } from "./senders.ts";

/** The right to read one sender's updates. Whatever changes the sender's app or credentials voids the token. */
export interface FeedLease {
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
export async function takeLeases(sql: Queryable, worker: Id<"wrk">, senders: Id<"snd">[]): Promise<FeedLease[]> {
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
    sql<FeedLease[]>`
      select f.sender_id, s.app_id, s.channel, s.credentials, s.problem, f.cursor, f.token
      from feeds f join senders s on s.id = f.sender_id
      where f.sender_id = any(${senders}::text[]) and f.token = ${token}`,
  ]);
  return leases;
}

export async function releaseLeases(sql: Queryable, leases: FeedLease[]): Promise<void> {
  const held = leases.map(({ sender_id, token }) => ({ sender_id, token }));
  await sql`
    update feeds f set owner = null, token = null
    from json_to_recordset(${rows(sql, held)}) l(sender_id text, token text)
    where f.sender_id = l.sender_id and f.token = l.token`;
}

/** The Redis key of a copy of a sender's cursor, by which a restored database finds how far reading had come. */
export const cursorCopy = (sender: Id<"snd">) => `cursor:${sender}`;

/** What decides who is heard on a sender. */
export type Hearing = Pick<SenderRow, "access" | "groups" | "wake_words" | "vendor_id" | "address">;

export interface CursorMove {
  lease: FeedLease;
  from: string | null;
  to: string | null;
  /** The positions of the stored webhooks that were read, which go with the move. */
  pushed: string[];
}

/** Gives the settings of each sender that is still held. */
export async function moveCursors(tx: Transaction, batches: CursorMove[]): Promise<Map<Id<"snd">, Hearing>> {
  const moves = batches
    .map(({ lease: { sender_id, token }, from, to, pushed }) => ({ sender_id, token, old: from, new: to, pushed }))
    .sort((a, b) => (a.sender_id < b.sender_id ? -1 : 1));
  const moved = tx.write<Id<"snd">[]>("move_cursors", moves, tx.assumes ? moves.length : 0);
  const senders = await tx.read<(Hearing & { id: Id<"snd"> })[]>(
    "read_hearing",
    moves.map(({ sender_id }) => sender_id),
  );
  const held = tx.assumes ? undefined : await moved();
  return indexBy(
    senders.filter(({ id }) => held?.includes(id) ?? true),
    ({ id }) => id,
  );
}

export async function holdsLease(sql: Queryable, { sender_id, token }: FeedLease): Promise<boolean> {
  return (await sql`select from feeds where sender_id = ${sender_id} and token = ${token}`).count > 0;
}

export async function releaseAllLeases(sql: Queryable): Promise<void> {
  await sql`update feeds set owner = null, token = null`;
}

/** A channel's feeds, those in service first, and then the one with this vendor id. Credentials are encrypted. */
export function feedsOn(sql: Queryable, channel: ChannelName, vendorId = "") {
  return sql<{ sender_id: Id<"snd">; vendor_id: string; credentials: string; cursor: string | null }[]>`
    select f.sender_id, f.vendor_id, s.credentials, f.cursor from feeds f join senders s on s.id = f.sender_id
    where f.channel = ${channel} order by s.status = 'banned', f.vendor_id <> ${vendorId}, s.id`;
}

export async function setCursor(sql: Queryable, sender: Id<"snd">, cursor: string): Promise<void> {
  await sql`update feeds set cursor = ${cursor} where sender_id = ${sender}`;
}
