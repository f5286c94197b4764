import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { ApiKey } from "@switchboard/shared/contract/resources";
import { KeyScope, scopesAmong } from "@switchboard/shared/contract/rights";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest, newSecret } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type PageRequest, readPage } from "../paging/pages.ts";
import type { AppRow } from "./apps.ts";
import { audit } from "./audit.ts";

export interface KeyRow extends Scope {
  id: Id<"key">;
  last4: string;
  /** Null for all. */
  scopes: KeyScope[] | null;
  created_at: Date;
  expires_at: Date | null;
}

export const scopesOf = ({ scopes }: KeyRow) => scopes ?? KeyScope.options;

const describeKey = (row: KeyRow) =>
  `${row.livemode ? "live" : "test"} key …${row.last4} (${scopesOf(row).join(", ")})`;

interface KeyTerms {
  /** Who makes it, for the audit list. */
  actor?: string;
  scopes?: KeyScope[];
  expiresAt?: number;
  /** The person whose sign-in it is handed to. It ends when they leave the team. */
  holder?: Id<"usr">;
}

export function toApiKey(row: KeyRow): ApiKey {
  return {
    id: row.id,
    mode: row.livemode ? "live" : "test",
    last4: row.last4,
    scopes: scopesOf(row),
    created_at: iso(row.created_at),
    expires_at: row.expires_at ? iso(row.expires_at) : undefined,
  };
}

/** The key itself exists only in what this returns. */
export async function createKey(tx: Transaction, scope: Scope, { actor, scopes, expiresAt, holder }: KeyTerms = {}) {
  const { sql, now } = tx;
  const key = newSecret(scope.livemode ? "fk_live_" : "fk_test_");
  const [row] = await sql<[KeyRow]>`
    insert into api_keys (id, app_id, livemode, hash, last4, created_at, expires_at, scopes, holder_id)
    values (${newId("key", now)}, ${scope.app_id}, ${scope.livemode}, ${digest(key)}, ${key.slice(-4)}, ${iso(now)},
      ${expiresAt === undefined ? null : iso(expiresAt)}, ${scopes ? scopesAmong(scopes) : null}::text[], ${holder ?? null})
    returning *`;
  if (actor) await audit(tx, scope, actor, "key.created", describeKey(row));
  return { key, row };
}

export type RevocableKey = KeyRow & { revoked_at: Date | null };

/** A key that is not revoked, with what a request needs of its app. */
export type KeyWithApp = KeyRow & Pick<AppRow, "status" | "api_version" | "join_code" | "allowance_id">;

export function findKeys(sql: Queryable, which: { key: string } | { ids: Id<"key">[] }) {
  return sql<KeyWithApp[]>`
    select k.id, k.app_id, k.livemode, k.last4, k.scopes, k.created_at, k.expires_at,
      a.status, a.api_version, a.join_code, a.allowance_id
    from api_keys k join apps a on a.id = k.app_id
    where ${"key" in which ? sql`k.hash = ${digest(which.key)}` : sql`k.id = any(${which.ids}::text[])`}
      and k.revoked_at is null and a.status <> 'deleted'`;
}

export const keysOf = (sql: Queryable, app: Id<"app">) =>
  sql<KeyRow[]>`select * from api_keys where app_id = ${app} and revoked_at is null order by id desc`;

export const readKeyPage = (sql: Queryable, scope: Scope, query: PageRequest) =>
  readPage<RevocableKey>(sql, { table: "api_keys", prefix: "key", scope }, query);

/** Takes a key's id, or the key itself. Revoking it again keeps the first time. */
export async function revokeKey(tx: Transaction, actor: string, idOrKey: string, scope?: Scope) {
  const { sql, now } = tx;
  const [row] = await sql<RevocableKey[]>`
    update api_keys set revoked_at = coalesce(revoked_at, ${iso(now)})
    where ${idOrKey.startsWith("fk_") && !scope ? sql`hash = ${digest(idOrKey)}` : sql`id = ${idOrKey}`}
      ${scope ? sql`and ${inScope(sql, scope)}` : sql``}
    returning *`;
  if (row?.revoked_at?.getTime() === now) await audit(tx, row, actor, "key.revoked", describeKey(row));
  return row;
}

/** Revokes the keys that a person got by signing in to an account's apps. */
export async function revokeKeysHeldBy(
  tx: Transaction,
  actor: string,
  account: Id<"acct">,
  holder: Id<"usr">,
): Promise<void> {
  const held = await tx.sql<KeyRow[]>`
    select k.id from api_keys k join apps a on a.id = k.app_id
    where k.holder_id = ${holder} and a.account_id = ${account} and k.revoked_at is null`;
  for (const { id } of held) await revokeKey(tx, actor, id);
}

/** After a claim: these keys no longer expire, and the app's others are revoked. */
export async function keepOnlyKeys({ sql, now }: Transaction, app: Id<"app">, kept: Id<"key">[]): Promise<void> {
  await sql`update api_keys set expires_at = null where id = any(${kept}::text[])`;
  await sql`
    update api_keys set revoked_at = ${iso(now)} where app_id = ${app} and revoked_at is null and id <> all(${kept}::text[])`;
}

/** Keys that a person has made do not expire, and stay. */
export async function revokeSandboxKeys({ sql, now }: Transaction, app: Id<"app">): Promise<void> {
  await sql`update api_keys set revoked_at = ${iso(now)} where app_id = ${app} and expires_at is not null and revoked_at is null`;
}
