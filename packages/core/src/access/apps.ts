import type { Config } from "@switchboard/shared/config/config";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { API_VERSION, MAX_APPS_TO_MAKE } from "@switchboard/shared/contract/limits";
import type { Account, App } from "@switchboard/shared/contract/resources";
import { json, type Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { isLoopback } from "@switchboard/shared/util/addresses";
import { createLogs } from "../log/append.ts";
import { newJoinCode } from "./join-codes.ts";

export interface AccountRow {
  id: Id<"acct">;
  name: string;
  plan: string;
  created_at: Date;
}

export interface AppRow {
  id: Id<"app">;
  account_id: Id<"acct">;
  allowance_id: Id<"alw"> | null;
  name: string;
  status: "active" | "suspended" | "deleted";
  api_version: string;
  settings: Partial<App["settings"]>;
  join_code: string;
  created_at: Date;
}

/** For a query of `apps`: whether nobody has claimed the app, and it has no working key left. */
export const hasExpired = (sql: Queryable, now: number) =>
  sql`(claim_token_hash is not null and not has_working_key(apps.id, ${iso(now)}))`;

export function toAccount(row: AccountRow): Account {
  return { id: row.id, name: row.name, plan: row.plan, created_at: iso(row.created_at) };
}

export function toApp(row: AppRow): App {
  return {
    id: row.id,
    account: row.account_id,
    name: row.name,
    api_version: row.api_version,
    settings: { transcription: false, auto_read: false, inbound_edits: false, ...row.settings },
    sandbox_join_code: row.join_code,
    created_at: iso(row.created_at),
  };
}

/** With an owner who has an account already, gives that one. */
export async function createAccount({ sql, now }: Transaction, name: string, ownerEmail?: string): Promise<AccountRow> {
  const [account] = await sql<[AccountRow]>`
    insert into accounts (id, name, plan, owner_email, created_at)
    values (${newId("acct", now)}, ${name}, 'free', ${ownerEmail ?? null}, ${iso(now)})
    on conflict (owner_email) do update set owner_email = excluded.owner_email
    returning *`;
  return account;
}

interface NewApp {
  account: Id<"acct">;
  name: string;
  allowance?: Id<"alw">;
  claimToken?: string;
}

export async function createApp(tx: Transaction, app: NewApp): Promise<AppRow> {
  const { sql, now } = tx;
  const [row] = await sql<AppRow[]>`
    insert into apps (id, account_id, allowance_id, name, api_version, join_code, claim_token_hash, created_at)
    values (${newId("app", now)}, ${app.account}, ${app.allowance ?? null}, ${app.name}, ${API_VERSION},
      ${newJoinCode()}, ${app.claimToken ? digest(app.claimToken) : null}, ${iso(now)})
    on conflict (join_code) do nothing
    returning *`;
  if (!row) return createApp(tx, app);
  await createLogs(sql, row.id);
  return row;
}

export interface Owner {
  account_id: Id<"acct">;
  allowance_id: Id<"alw">;
}

/** A new app for a person, on the allowance that all their apps share. */
export async function createOwnApp(tx: Transaction, owner: Owner, name: string): Promise<AppRow> {
  // The lock keeps the count exact.
  await tx.sql`select from accounts where id = ${owner.account_id} for no key update`;
  const owned = await tx.sql`select from apps where account_id = ${owner.account_id} and status <> 'deleted'`;
  if (owned.count >= MAX_APPS_TO_MAKE) {
    const problem = `asks for more than the ${MAX_APPS_TO_MAKE} apps that a person may have`;
    throw errors.invalid("body", problem, "Delete an app first.");
  }
  return createApp(tx, { account: owner.account_id, name, allowance: owner.allowance_id });
}

/** A deleted app is never found. */
export async function findApp(sql: Queryable, id: string): Promise<AppRow | undefined> {
  const [app] = await sql<AppRow[]>`select * from apps where id = ${id} and status <> 'deleted'`;
  return app;
}

export const listAllApps = (sql: Queryable) =>
  sql<AppRow[]>`select * from apps where status <> 'deleted' order by id desc`;

export async function findAccount(sql: Queryable, id: Id<"acct">): Promise<AccountRow | undefined> {
  return (await sql<AccountRow[]>`select * from accounts where id = ${id}`)[0];
}

/** A deleted app too. */
export async function readApp(sql: Queryable, id: Id<"app">): Promise<AppRow | undefined> {
  return (await sql<AppRow[]>`select * from apps where id = ${id}`)[0];
}

export async function changeApp(sql: Queryable, id: Id<"app">, change: { name?: string; settings?: object }) {
  await sql`
    update apps set name = coalesce(${change.name ?? null}, name), settings = settings || ${json(sql, change.settings ?? {})}::jsonb
    where id = ${id}`;
}

/** Gives nothing if there is no such app, since deletion is for good. `setAppStatus` also does what follows from it. */
export async function storeAppStatus(sql: Queryable, id: string, status: AppRow["status"]) {
  const [app] = await sql<AppRow[]>`
    update apps set status = ${status} where id = ${id} and status <> 'deleted' returning *`;
  return app;
}

/**
 * Whether nobody owns the row of `apps`. On a public service strangers make sandbox apps, and their chats are not the
 * operator's to read, so those count only where the service is the operator's own machine.
 */
const isOwnerless = (sql: Queryable, { baseUrl }: Config) => sql`
  status <> 'deleted' and (claim_token_hash is null or ${isLoopback(new URL(baseUrl).hostname)})
  and (select owner_email is null from accounts where id = account_id)
  and not exists (select from members where account_id = apps.account_id)`;

/** The newest apps that an operator may open though they are not theirs, or just this one if it is such. */
export function findOwnerlessApps({ sql, config }: Runtime, id?: string) {
  return sql<(AppRow & { ownerless: "sandbox" | "command_line" })[]>`
    select *, case when claim_token_hash is null then 'command_line' else 'sandbox' end as ownerless
    from apps where ${isOwnerless(sql, config)} ${id ? sql`and id = ${id}` : sql``} order by id desc limit 50`;
}

export type AppSettings = Pick<AppRow, "id" | "status" | "settings">;

export const readAppSettings = (tx: Transaction, apps: Id<"app">[]) =>
  tx.read<AppSettings[]>("read_app_settings", [...new Set(apps)]);
