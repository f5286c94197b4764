import type { ClaimProblem } from "@switchboard/shared/contract/claims";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { MAX_CLAIMED_APPS } from "@switchboard/shared/contract/limits";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import { iso } from "@switchboard/shared/runtime/clock";
import type { AppRow } from "@switchboard/shared/store/apps";
import type { Queryable } from "@switchboard/shared/store/database";
import type { Transaction } from "@switchboard/shared/store/transaction";
import type { Owner } from "../apps/own-app.ts";
import { isRevivable, sandboxKeysOf } from "./proof.ts";
import { moveSeats } from "./seats.ts";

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
