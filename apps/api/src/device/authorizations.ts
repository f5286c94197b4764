import type { DeviceStatus } from "@switchboard/shared/contract/claims";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { DEVICE_COLLECTION_MS, MINUTE } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest, newSecret } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/store/transaction";
import type { RateLimits } from "../auth/rate-limits.ts";
import type { Claim } from "../claims/claim.ts";
import { newUserCode } from "./user-code.ts";

export const LIFE_MS = 15 * MINUTE;
export const INTERVAL_SECONDS = 2;

export interface Authorization {
  code_hash: string;
  user_code: string;
  status: "pending" | "approved" | "denied" | "collected";
  claims: boolean;
  app_id: Id<"app"> | null;
  proof_key_id: Id<"key"> | null;
  user_id: string | null;
  network: string;
  polled_at: Date | null;
  created_at: Date;
  expires_at: Date;
}

/** The state as the device sees it. */
export function statusOf({ status, expires_at }: Authorization, now: number): DeviceStatus {
  // An approval outlasts the code, so that one given in the last second is not lost.
  const end = expires_at.getTime() + (status === "pending" ? 0 : DEVICE_COLLECTION_MS);
  return status === "collected" || now >= end ? "expired" : status;
}

export const claimOf = ({ claims, app_id, proof_key_id }: Authorization): Claim | undefined =>
  claims && app_id ? { app: app_id, proofKey: proof_key_id } : undefined;

/** The device code exists only in what this returns. */
export async function createAuthorization(tx: Transaction, network: string, claim: Claim | undefined) {
  const { sql, now } = tx;
  for (;;) {
    const [deviceCode, userCode] = [newSecret("fdc_"), newUserCode()];
    const inserted = await sql`
      insert into device_authorizations
        (code_hash, user_code, claims, app_id, proof_key_id, network, created_at, expires_at)
      values (${digest(deviceCode)}, ${userCode}, ${claim !== undefined}, ${claim?.app ?? null},
        ${claim?.proofKey ?? null}, ${network}, ${iso(now)}, ${iso(now + LIFE_MS)})
      on conflict (user_code) do nothing`;
    if (inserted.count > 0) return { deviceCode, userCode };
  }
}

interface Ration {
  name: string;
  limit: number;
  windowMs: number;
  refuse(waitMs: number): Error;
}

/** Counts one use. These limits guard against guessing, so without Redis nothing passes. */
export async function spend(limits: RateLimits, ration: Ration, who: string): Promise<void> {
  const usage = await limits.count(`${ration.name}:${who}`, ration.limit, ration.windowMs).catch(() => {
    throw errors.unavailable();
  });
  if (usage.exceeded) throw ration.refuse(usage.resetMs);
}
