import { randomInt } from "node:crypto";
import type { DeviceStatus } from "@switchboard/shared/contract/claims";
import type { Id } from "@switchboard/shared/contract/ids";
import { DEVICE_COLLECTION_MS, MINUTE } from "@switchboard/shared/contract/limits";
import { text } from "@switchboard/shared/contract/validate";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest, newSecret } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import * as v from "valibot";
import type { Claim } from "./claims.ts";
import { claimErrors } from "./errors.ts";

/** No vowels, so no words, and no digits to mistake for letters (RFC 8628, section 6.1). */
const LETTERS = "BCDFGHJKLMNPQRSTVWXZ";

const LENGTH = 8;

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
export function deviceStatusOf({ status, expires_at }: Authorization, now: number): DeviceStatus {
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

const grouped = (letters: string) => `${letters.slice(0, LENGTH / 2)}-${letters.slice(LENGTH / 2)}`;

const newUserCode = () => grouped(Array.from({ length: LENGTH }, () => LETTERS[randomInt(LETTERS.length)]).join(""));

/** A code as people type it: in any case or width, with any dash, spaces or quotes, or none. */
export const TypedUserCode = v.pipe(
  text(100),
  v.transform((typed) =>
    typed
      .normalize("NFKC")
      .toUpperCase()
      .replace(/[^\p{L}\p{N}]/gu, ""),
  ),
  v.regex(new RegExp(`^[A-Z]{${LENGTH}}$`), `must be ${LENGTH} letters, like WDJB-MJHT`),
  v.transform(grouped),
);

export async function lockPending({ sql, now }: Transaction, userCode: string): Promise<Authorization> {
  const [found] = await sql<Authorization[]>`
    select * from device_authorizations where user_code = ${userCode} for update`;
  if (!found) throw claimErrors.codeUnknown();
  if (found.status !== "pending") throw claimErrors.codeDecided(found.status === "denied" ? "denied" : "approved");
  if (deviceStatusOf(found, now) === "expired") throw claimErrors.codeExpired();
  return found;
}

export async function findAuthorization(sql: Queryable, userCode: string): Promise<Authorization | undefined> {
  return (await sql<Authorization[]>`select * from device_authorizations where user_code = ${userCode}`)[0];
}

export async function lockAuthorization({ sql }: Transaction, deviceCode: string): Promise<Authorization | undefined> {
  return (
    await sql<Authorization[]>`select * from device_authorizations where code_hash = ${digest(deviceCode)} for update`
  )[0];
}

export async function changeAuthorization(
  { sql }: Transaction,
  { code_hash }: Authorization,
  change: Partial<Pick<Authorization, "status" | "user_id" | "app_id" | "polled_at">>,
): Promise<void> {
  await sql`update device_authorizations set ${sql(change)} where code_hash = ${code_hash}`;
}
