import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { ALLOWANCE_TIERS, MINUTE } from "@switchboard/shared/contract/limits";
import type { ChannelName, Groups, Sender, SenderState } from "@switchboard/shared/contract/resources";
import { json, type Queryable } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import { type Page, type PageRequest, readPage } from "../paging/pages.ts";

type SenderStatus = Exclude<Sender["status"], "throttled">;

export interface SenderRow {
  id: Id<"snd">;
  /** Null for a shared sandbox sender. */
  app_id: Id<"app"> | null;
  channel: ChannelName;
  vendor_id: string;
  /** Encrypted. */
  credentials: string;
  display_name: string;
  address: Omit<Sender["address"], "link">;
  status: SenderStatus;
  status_reason: string | null;
  problem: Sender["problem"] | null;
  throttled_until: Date | null;
  signals_from: Date | null;
  /** The operator's budgets for this sender's new contacts, in place of the service's. */
  starts_per_hour?: number | null;
  starts_per_day?: number | null;
  paused_until: Date | null;
  state: SenderState | null;
  reply_only: boolean;
  access: NonNullable<Sender["access"]>;
  groups: Groups;
  wake_words: string[];
  group_ignored_at: Date | null;
  vendor_account: string | null;
  created_at: Date;
}

/** The part of `Channels` that makes a sender's link. */
export interface Links {
  get(channel: ChannelName): { link(address: SenderRow["address"], joinCode?: string): string };
}

export function publicStatus(row: SenderRow): Sender["status"] {
  return row.status === "active" && row.throttled_until ? "throttled" : row.status;
}

/** `joinCode` is that of the app that is looking. Only a shared sender shows it. */
export function toSender(row: SenderRow, links: Links, joinCode?: string): Sender {
  const shared = row.app_id === null;
  const code = shared ? joinCode : undefined;
  return {
    id: row.id,
    channel: row.channel,
    kind: shared ? "shared" : "dedicated",
    status: publicStatus(row),
    status_reason: row.status_reason ?? undefined,
    problem: (row.status === "active" && row.problem) || undefined,
    livemode: !shared,
    display_name: row.display_name,
    address: { ...row.address, link: links.get(row.channel).link(row.address, code) },
    can_start: !shared && !row.reply_only && row.status === "active",
    access: shared ? undefined : row.access,
    groups: row.groups,
    wake_words: shared ? undefined : row.wake_words,
    group_ignored_at: row.groups === "off" && row.group_ignored_at ? iso(row.group_ignored_at) : undefined,
    quality_rating: row.state?.quality_rating,
    join_code: code,
    throttled_until: row.status === "active" && row.throttled_until ? iso(row.throttled_until) : undefined,
    created_at: iso(row.created_at),
  };
}

/** A test key sees the shared senders, and a live key its app's own. */
function visibleTo(sql: Queryable, scope: Scope) {
  return scope.livemode ? sql`app_id = ${scope.app_id}` : sql`app_id is null`;
}

export async function getSender(sql: Queryable, scope: Scope, id: string, param?: string): Promise<SenderRow> {
  const [sender] = await sql<SenderRow[]>`
    select * from senders where id = ${id} and (app_id is null or app_id = ${scope.app_id})`;
  if (!sender) throw errors.notFound("sender", param);
  if ((sender.app_id !== null) !== scope.livemode) throw errors.wrongMode(scope.livemode, { sender: sender.id });
  return sender;
}

/** Those that an anonymous app may use come first, since callers open `senders[0]`. */
export function sharedSenders(sql: Queryable) {
  return sql<SenderRow[]>`
    select * from senders where app_id is null and status <> 'banned' 
    order by channel <> all(${[...ALLOWANCE_TIERS.anonymous.channels]}::text[]), id desc`;
}

export async function readSenders(sql: Queryable, ids: Id<"snd">[]): Promise<Map<Id<"snd">, SenderRow>> {
  return indexBy(
    await sql<SenderRow[]>`select * from senders where id = any(${[...new Set(ids)]}::text[])`,
    ({ id }) => id,
  );
}

export async function lockSenders({ sql }: Transaction, ids: Id<"snd">[]): Promise<void> {
  if (ids.length > 0) await sql`select from senders where id = any(${ids}::text[]) order by id for no key update`;
}

export function readSenderPage(sql: Queryable, scope: Scope, query: PageRequest): Promise<Page<SenderRow>> {
  // A sandbox bot that the operator replaced is of no use to anyone.
  const filter = scope.livemode ? undefined : sql`and status <> 'banned'`;
  return readPage<SenderRow>(
    sql,
    { table: "senders", prefix: "snd", scope, holds: visibleTo(sql, scope), filter },
    query,
  );
}

export const sendersInService = (sql: Queryable) =>
  sql<SenderRow[]>`select * from senders where status <> 'banned' order by id`;

/** The senders that a vendor's webhook names, by their own ids or by their accounts. */
export function findByVendorIds(sql: Queryable, channel: ChannelName, ids: string[], accounts: string[]) {
  return sql<SenderRow[]>`
    select * from senders where channel = ${channel} and vendor_id = any(${ids}::text[]) and status <> 'banned'
    union all
    select * from senders where vendor_account = any(${accounts}::text[]) and channel = ${channel}`;
}

type Settings = Partial<Pick<SenderRow, "access" | "groups" | "wake_words">>;

export async function changeSender(
  sql: Queryable,
  id: string,
  { access, groups, wake_words }: Settings,
): Promise<SenderRow> {
  const [sender] = await sql<[SenderRow]>`
    update senders set access = coalesce(${access ?? null}, access), groups = coalesce(${groups ?? null}, groups),
      wake_words = case when ${wake_words !== undefined} then ${wake_words ?? []}::text[] else wake_words end
    where id = ${id} returning *`;
  return sender;
}

/** At most once a minute, and never waiting for a lock, since a busy group would do this with every message. */
export function noteIgnoredGroups({ sql, now, send }: Transaction, ids: Id<"snd">[]): void {
  if (ids.length === 0) return;
  send(sql`
    update senders set group_ignored_at = ${iso(now)} where id = any(array(
      select id from senders where id = any(${ids}::text[]) and coalesce(group_ignored_at, '-infinity') < ${iso(now - MINUTE)}
      for no key update skip locked))`);
}

export async function setSenderState(sql: Queryable, id: Id<"snd">, state: SenderState): Promise<void> {
  await sql`update senders set state = ${json(sql, state)} where id = ${id}`;
}

/** What is not given stays, and null is the service's setting. Gives nothing if there is no such sender of an app. */
export async function setBudgets(
  sql: Queryable,
  id: string,
  { hour, day }: { hour?: number | null; day?: number | null },
) {
  const [sender] = await sql<SenderRow[]>`
    update senders set starts_per_hour = ${hour === undefined ? sql`starts_per_hour` : hour},
      starts_per_day = ${day === undefined ? sql`starts_per_day` : day}
    where id = ${id} and app_id is not null returning *`;
  return sender;
}
