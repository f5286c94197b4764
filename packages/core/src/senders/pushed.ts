import type { Vendor } from "@switchboard/channels/vendor";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Mentioned } from "../lanes/set-aside.ts";
import { idsOf } from "../retention/hooks.ts";

// An api stores what a vendor pushes in `pushed_updates`, and the sender's poller reads it from there.

export const hookUrl = ({ config }: Runtime, channel: ChannelName, sender: Id<"snd">) =>
  `${config.baseUrl}/hooks/${channel}/${sender}`;

/** Where the api names a sender that has something stored. A sweep finds what was not heard. */
export const pushedTopic = ({ redisKey }: Runtime) => redisKey("pushed");

export const PUSHED_PAGE = 100;

export interface PushedRow {
  position: string;
  payload: string;
  before_restore: boolean;
}

export function readPushed(sql: Queryable, sender: Id<"snd">): Promise<PushedRow[]> {
  return sql<PushedRow[]>`
    select position, payload, before_restore from pushed_updates
    where sender_id = ${sender} order by position limit ${PUSHED_PAGE}`;
}

export async function storePushed(runtime: Runtime, updates: { sender_id: string; payload: string }[]): Promise<void> {
  if (updates.length === 0) return;
  const { sql, redis, clock } = runtime;
  await sql`
    insert into pushed_updates (sender_id, payload, created_at)
    select u.*, ${iso(clock.now())}::timestamptz from json_to_recordset(${rows(sql, updates)}) u(sender_id text, payload text)`;
  for (const sender of new Set(updates.map(({ sender_id }) => sender_id))) {
    redis.publish(pushedTopic(runtime), sender).catch(() => {});
  }
}

/** Takes a person out of what vendors have sent and no poller has stored, which would make them a contact again. */
export async function forgetUnread(sql: Queryable, person: Mentioned, forget: Vendor["forget"]): Promise<void> {
  if (!forget) return;
  const { senders, addresses, mention } = person;
  const stored = await sql<{ sender_id: Id<"snd">; position: string; payload: string }[]>`
    select sender_id, position, payload from pushed_updates
    where sender_id = any(${senders}::text[]) and payload ~* ${mention}`;
  const changes = stored.flatMap((row) => {
    const payload = forget(row.payload, addresses);
    return payload === row.payload ? [] : { ...row, payload };
  });
  if (changes.length > 0) {
    // A poller may have these in hand. Under a new token it cannot commit them, and reads them again.
    await sql`
      update feeds set token = gen_random_uuid() where sender_id = any(array(
        select sender_id from feeds where sender_id = any(${changes.map(({ sender_id }) => sender_id)}::text[])
          and token is not null order by sender_id for no key update))`;
    await sql`
      with changes as (
        select * from json_to_recordset(${rows(sql, changes)}) c(sender_id text, position bigint, payload text)),
      emptied as (
        delete from pushed_updates p using changes c
        where p.sender_id = c.sender_id and p.position = c.position and c.payload is null)
      update pushed_updates p set payload = c.payload from changes c
      where p.sender_id = c.sender_id and p.position = c.position and c.payload is not null`;
  }
}

/** Those of these senders that have stored webhooks. */
export async function findSendersWithPushed(sql: Queryable, senders: string[]): Promise<string[]> {
  const waiting = await sql<{ id: string }[]>`
    select id from unnest(${senders}::text[]) id where (select true from pushed_updates where sender_id = id limit 1)`;
  return idsOf(waiting);
}
