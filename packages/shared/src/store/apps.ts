import { type Id, newId } from "../contract/ids.ts";
import { API_VERSION } from "../contract/limits.ts";
import type { Account, ApiKey, App } from "../contract/resources.ts";
import { iso } from "../runtime/clock.ts";
import { digest, newSecret } from "../runtime/secrets.ts";
import type { Queryable } from "./database.ts";
import { newJoinCode } from "./join-codes.ts";
import type { Scope } from "./scope.ts";
import type { Transaction } from "./transaction.ts";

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

export interface KeyRow extends Scope {
  id: Id<"key">;
  last4: string;
  created_at: Date;
  expires_at: Date | null;
}

/** For a query of `apps`: whether nobody has claimed the app, and it has no working key left. */
export const hasExpired = (sql: Queryable, now: number) => sql`
  (claim_token_hash is not null and (
    select true from api_keys where app_id = apps.id and revoked_at is null
      and (expires_at is null or expires_at > ${iso(now)}) limit 1) is null)`;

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

export function toApiKey(row: KeyRow): ApiKey {
  return {
    id: row.id,
    mode: row.livemode ? "live" : "test",
    last4: row.last4,
    created_at: iso(row.created_at),
    expires_at: row.expires_at ? iso(row.expires_at) : undefined,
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
  await sql`insert into log_heads (app_id, livemode) values (${row.id}, false), (${row.id}, true)`;
  return row;
}

/** The key itself exists only in what this returns. */
export async function createKey({ sql, now }: Transaction, scope: Scope, expiresAt?: number) {
  const key = newSecret(scope.livemode ? "fk_live_" : "fk_test_");
  const [row] = await sql<[KeyRow]>`
    insert into api_keys (id, app_id, livemode, hash, last4, created_at, expires_at)
    values (${newId("key", now)}, ${scope.app_id}, ${scope.livemode}, ${digest(key)}, ${key.slice(-4)}, ${iso(now)},
      ${expiresAt === undefined ? null : iso(expiresAt)})
    returning *`;
  return { key, row };
}
