import type { Id } from "@switchboard/shared/contract/ids";
import { KEY_REVIVAL_MS } from "@switchboard/shared/contract/limits";
import { text } from "@switchboard/shared/contract/validate";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { AppRow } from "@switchboard/shared/store/apps";
import type { Queryable } from "@switchboard/shared/store/database";
import * as v from "valibot";
import { claimErrors } from "./errors.ts";

/** A token or key, with whatever white space was copied along. */
export const PastedSecret = v.pipe(text(200), v.trim());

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
