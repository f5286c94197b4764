import type { Id } from "@switchboard/shared/contract/ids";
import { DAY, HOUR } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { idsOf } from "../retention/hooks.ts";
import type { ConversationIdentity } from "./conversations.ts";

interface StartRow {
  account_id: Id<"acct">;
  sender_id: Id<"snd">;
  conversation_id: Id<"conv">;
  created_at: Date;
}

/** What a sender has done since it was last throttled. */
export interface Signals {
  /** New contacts who were sent the same content within the last hour. */
  sameContent?: number;
  /** Of the last day's starts that are over an hour old, how many there are and how many were answered. */
  starts?: number;
  answered?: number;
  /** Contacts who blocked the sender within the last hour. */
  blocks?: number;
}

/**
 * Locks the accounts and senders that these conversations would start from, and gives the accounts' starts of the last day.
 * Budgets bound the starts, so counting them in Postgres is cheap, exact, and safe from an emptied Redis.
 */
export async function lockRecentStarts({ sql, now }: Transaction, conversations: ConversationIdentity[]) {
  const apps = await sql<{ id: Id<"app">; account_id: Id<"acct"> }[]>`
    select p.id, p.account_id from apps p join accounts a on a.id = p.account_id
    where p.id = any(${conversations.map(({ app_id }) => app_id)}::text[]) order by a.id for no key update of a`;
  const [, recent, counted] = await sql.batch([
    sql`
      select from senders
      where id = any(${conversations.map(({ sender_id }) => sender_id)}::text[]) order by id for no key update`,
    sql<(Pick<StartRow, "account_id" | "sender_id"> & { times: number[]; hasOwnBudget: boolean })[]>`
      select account_id, sender_id, json_agg(round(date_part('epoch', created_at) * 1000) order by created_at) as times,
        exists (select from senders where id = sender_id and starts_per_day is not null) as "hasOwnBudget"
      from starts where account_id = any(${apps.map(({ account_id }) => account_id)}::text[]) and created_at > ${iso(now - DAY)}
      group by 1, 2`,
    sql<{ id: Id<"conv"> }[]>`
      select conversation_id as id from starts where conversation_id = any(${idsOf(conversations)}::text[]) and created_at > ${iso(now - DAY)}`,
  ]);
  return { apps, recent, counted: new Set(idsOf(counted)) };
}

/** `content` is a digest of what was written, or empty for a start that is no sign of abuse. */
export function insertStart({ sql, now }: Transaction, start: Omit<StartRow, "created_at">, content: string) {
  return sql`
    insert into starts values (${start.conversation_id}, ${start.sender_id}, ${start.account_id}, ${content}, ${iso(now)})
    on conflict (conversation_id) do update set content_digest = excluded.content_digest, created_at = excluded.created_at`;
}

/** What a start's sender has done since `since`. */
export async function readSignals(
  { sql, now }: Transaction,
  start: Omit<StartRow, "created_at">,
  content: string,
  since: number,
) {
  const [signals = {}] = await sql<Signals[]>`
    select count(*) filter (where s.created_at > ${iso(now - HOUR)} and content_digest = ${content})::int as "sameContent",
      count(*) filter (where s.created_at <= ${iso(now - HOUR)})::int as starts,
      count(c.last_inbound_at) filter (where s.created_at <= ${iso(now - HOUR)})::int as answered
    from starts s left join conversations c on c.id = s.conversation_id
    where s.account_id = ${start.account_id} and s.sender_id = ${start.sender_id} and s.created_at > ${iso(since)} and content_digest <> ''`;
  return signals;
}

/** The active senders that at least this many contacts have blocked within the last hour. */
export function findBlockedSenders(sql: Queryable, atLeast: number, now: number) {
  return sql<{ id: Id<"snd">; blocks: number }[]>`
    with recent as materialized (
      select sender_id, blocked_at from conversations where blocked_at > ${iso(now - HOUR)} and livemode and kind is null)
    select s.id, count(*)::int as blocks from recent c join senders s on s.id = c.sender_id
    where s.status = 'active' and s.throttled_until is null and c.blocked_at > coalesce(s.signals_from, '-infinity')
    group by s.id having count(*) >= ${atLeast}`;
}
