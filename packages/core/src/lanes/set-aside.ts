import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { idsOf } from "../retention/hooks.ts";
import type { Lane, LaneKind } from "./names.ts";

export interface SetAside {
  id: string;
  kind: LaneKind | "update";
  app_id: Id<"app"> | null;
  conversation_id: Id<"conv"> | null;
  sender_id: Id<"snd"> | null;
  subject: string | null;
  lane: Lane | null;
  item: string;
  in_doubt: boolean;
  cause: string;
  created_at: Date;
}

/** The error of a delivery that is set aside, and of a message that was dropped from there. */
export const SET_ASIDE = errors.setAside().refusal;

export async function takeSetAside({ sql }: Transaction, id: string): Promise<SetAside | undefined> {
  return (await sql<SetAside[]>`delete from set_aside where id = ${id} returning *`)[0];
}

const appOf = (sql: Queryable, sender: Id<"snd">, recipient: string | null) => sql`
  coalesce((select app_id from senders where id = ${sender}),
    (select app_id from memberships where sender_id = ${sender} and recipient = ${recipient}))`;

export interface Retry {
  id: string;
  sender_id: Id<"snd">;
  app_id: Id<"app"> | null;
  item: string;
  created_at: Date;
}

export function readRetries(sql: Queryable, senders: Id<"snd">[]): Promise<Retry[]> {
  return sql<Retry[]>`
    select id, sender_id, app_id, item, created_at from set_aside
    where retry and sender_id = any(${senders}::text[]) order by id limit 100`;
}

/** With a cause, the update stays set aside. */
export async function endRetry(sql: Queryable, { id }: Retry, cause: string | undefined): Promise<void> {
  if (cause) await sql`update set_aside set retry = false, cause = ${cause} where id = ${id}`;
  else await sql`delete from set_aside where id = ${id}`;
}

/** Keeps an update that a poller cannot read or store. Comes before the cursor moves past it, and is safe to repeat. */
export async function setUpdateAside(
  { sql, clock }: Runtime,
  { sender, recipient, item, cause }: { sender: Id<"snd">; recipient: string | null; item: object; cause: string },
): Promise<void> {
  await sql`
    insert into set_aside (kind, app_id, sender_id, recipient, item, cause, created_at)
    values ('update', ${appOf(sql, sender, recipient)}, ${sender}, ${recipient}, ${JSON.stringify(item)}, ${cause},
      ${iso(clock.now())})
    on conflict do nothing`;
}

/** Asks the sender's poller to try an update again. False if this id is no update. */
export async function requestRetry(sql: Queryable, id: string): Promise<boolean> {
  return (await sql`update set_aside set retry = true where id = ${id} and kind = 'update'`).count > 0;
}

/** Oldest first, and without the items, which hold what people wrote. */
export function listSetAside(sql: Queryable) {
  return sql<Omit<SetAside, "item" | "lane">[]>`
    select id, kind, app_id, conversation_id, sender_id, subject, in_doubt, cause, created_at from set_aside order by id`;
}

export function countSetAside(sql: Queryable) {
  return sql<{ kind: string; count: number }[]>`select kind, count(*)::int from set_aside group by 1 order by 1`;
}

/** Some of what is too old or belongs to a deleted app. A send that may have left is never sent again, so it is among them at once. */
export async function findExpiredSetAside({ sql, clock, config }: Runtime, sendsWaitMs: number): Promise<string[]> {
  const now = clock.now();
  // `kept_days` is the RETENTION_DAYS that the gates have agreed on.
  const expired = await sql<{ id: string }[]>`
    select id from set_aside s
    where kind = 'send' and (in_doubt or created_at < ${iso(now - sendsWaitMs)})
      or created_at < ${iso(now - config.retentionDays * DAY)}
        and created_at < ${iso(now)}::timestamptz - (select kept_days from retention) * interval '1 day'
      or (select status from apps where id = s.app_id) = 'deleted'
    order by random() limit 100`;
  return idsOf(expired);
}

/** Deletes everything, and gives the messages and deliveries that it concerned. */
export async function takeAllSetAside(sql: Queryable): Promise<string[]> {
  const taken = await sql<{ subject: string | null }[]>`delete from set_aside returning subject`;
  return taken.flatMap(({ subject }) => subject ?? []);
}

/** A person as vendors' payloads name them. `mention` is a pattern that finds any of their addresses. */
export interface Mentioned {
  app_id: Id<"app">;
  senders: Id<"snd">[];
  addresses: string[];
  mention: string;
}

export async function eraseSetAside(
  sql: Queryable,
  { app_id, senders, addresses, mention }: Mentioned,
  contact: Id<"ct">,
): Promise<void> {
  // What could not be read has no recipient, only the vendor's text. What they wrote in a group has the group's.
  await sql`
    delete from set_aside where sender_id = any(${senders}::text[]) and (app_id is null or app_id = ${app_id})
      and (recipient = any(${addresses}::text[]) or strpos(item, ${contact}) > 0 and kind = 'inbound'
        or (recipient is null or item like '%"isGroup"%') and conversation_id is null and item ~* ${mention})`;
}

export const moveSetAside = (sql: Queryable, from: Id<"conv">, into: Id<"conv">) =>
  sql`update set_aside set conversation_id = ${into} where conversation_id = ${from}`;

/** The ids of a conversation's messages that are set aside, as an array. */
export const setAsideSends = (sql: Queryable, conversation: Id<"conv">) =>
  sql`array(select subject from set_aside where conversation_id = ${conversation} and kind = 'send')`;
