import type { ClaimProblem } from "@switchboard/shared/contract/claims";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { KEY_REVIVAL_MS, MAX_CLAIMED_APPS } from "@switchboard/shared/contract/limits";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { AppRow, Owner } from "./apps.ts";
import { moveSeats } from "./claim-seats.ts";
import { claimErrors } from "./errors.ts";

export interface Claim {
  app: Id<"app">;
  /** The expired key that stood in for the claim token. */
  proofKey?: Id<"key"> | null;
}

/** Why this person cannot make this claim now, if they cannot. */
export async function findObstacle(sql: Queryable, person: Owner, claim: Claim, now: number) {
  const [app] = await sql<AppRow[]>`
    select * from apps where id = ${claim.app} and claim_token_hash is not null and status <> 'deleted'`;
  if (!app) return errors.noLongerClaimable();
  if (app.status === "suspended") return errors.appSuspended();
  if (claim.proofKey) {
    const keys = await sandboxKeysOf(sql, app.id);
    if (!keys.some((key) => key.id === claim.proofKey && isRevivable(key, now))) return errors.noLongerClaimable();
  }
  const claimed = await sql`
    select from apps where account_id = ${person.account_id} and claimed_at is not null and status <> 'deleted'`;
  return claimed.count >= MAX_CLAIMED_APPS ? errors.tooManyClaims(MAX_CLAIMED_APPS) : undefined;
}

export function toProblem(obstacle: ServiceError | undefined): ClaimProblem | undefined {
  if (!obstacle) return undefined;
  const { channel_code, message, hint } = obstacle.refusal;
  return { code: channel_code, message, hint };
}

/** Moves a sandbox app to a person's account and allowance, and ends its claim token. Its keys stay as they are. */
export async function claimApp({ sql, now }: Transaction, person: Owner, claim: Claim): Promise<AppRow> {
  // The first lock keeps the count of the person's apps exact; the second lets only one person have this app.
  await sql`select from accounts where id = ${person.account_id} for no key update`;
  const [before] = await sql<AppRow[]>`select * from apps where id = ${claim.app} for update`;
  const obstacle = await findObstacle(sql, person, claim, now);
  if (obstacle || !before?.allowance_id) throw obstacle ?? errors.noLongerClaimable();

  await moveSeats(sql, before.id, before.allowance_id, person.allowance_id);
  const [app] = await sql<[AppRow]>`
    update apps set account_id = ${person.account_id}, allowance_id = ${person.allowance_id},
      claim_token_hash = null, claimed_at = ${iso(now)}
    where id = ${before.id} returning *`;
  // The sandbox call made both for this app alone.
  await sql`delete from allowances where id = ${before.allowance_id}`;
  await sql`
    delete from accounts where id = ${before.account_id} and owner_email is null
      and not exists (select from apps where account_id = ${before.account_id})`;
  return app;
}

export interface SandboxKey {
  id: Id<"key">;
  app_id: Id<"app">;
  expires_at: Date;
  revoked_at: Date | null;
}

/** Whether a sandbox key works, or a claim could make it work again. */
export const isRevivable = (key: SandboxKey, now: number) =>
  !key.revoked_at && now <= key.expires_at.getTime() + KEY_REVIVAL_MS;

/** Only the sandbox call makes keys that expire. */
export const sandboxKeysOf = (sql: Queryable, app: Id<"app">) =>
  sql<SandboxKey[]>`select * from api_keys where app_id = ${app} and expires_at is not null`;

export async function appOfToken(sql: Queryable, token: string, param: string): Promise<AppRow> {
  const [app] = await sql<AppRow[]>`
    select * from apps where claim_token_hash = ${digest(token)} and status <> 'deleted'`;
  if (!app) throw claimErrors.tokenUnknown(param);
  return app;
}

/** A key that still works is no proof: it is handed to programs that should not be able to give the app away. */
export async function readExpiredKey(sql: Queryable, key: string, now: number): Promise<SandboxKey> {
  const [found] = await sql<SandboxKey[]>`
    select k.* from api_keys k join apps a on a.id = k.app_id
    where k.hash = ${digest(key)} and k.revoked_at is null and k.expires_at is not null
      and a.claim_token_hash is not null and a.status <> 'deleted'`;
  if (!found) throw claimErrors.keyIsNoProof("is unknown or revoked, or is not the key of an unclaimed sandbox app");
  if (found.expires_at.getTime() > now) throw claimErrors.keyIsNoProof("has not expired");
  if (!isRevivable(found, now)) throw claimErrors.keyIsNoProof("expired more than 30 days ago");
  return found;
}
