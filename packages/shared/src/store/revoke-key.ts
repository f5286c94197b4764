import type { Fragment } from "postgres";
import { iso } from "../runtime/clock.ts";
import type { KeyRow } from "./apps.ts";
import type { Transaction } from "./transaction.ts";

export type RevocableKey = KeyRow & { revoked_at: Date | null };

/** Revokes the key that `which` picks. Doing so again keeps the first time. */
export async function revokeKey({ sql, now }: Transaction, which: Fragment): Promise<RevocableKey | undefined> {
  const [row] = await sql<RevocableKey[]>`
    update api_keys set revoked_at = coalesce(revoked_at, ${iso(now)}) where ${which} returning *`;
  return row;
}
