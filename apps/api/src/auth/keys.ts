import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { AppRow, KeyRow } from "@switchboard/shared/store/apps";
import { type Scope, scopeOf } from "@switchboard/shared/store/scope";

/** Who is behind a valid key. */
export interface Caller {
  scope: Scope;
  key: KeyRow;
  apiVersion: string;
  joinCode: string;
  allowance: Id<"alw"> | null;
}

export interface Keyring {
  /** Throws the error that the key's holder should get. */
  check(key: string): Promise<Caller>;
}

type Found = KeyRow & Pick<AppRow, "status" | "api_version" | "join_code" | "allowance_id">;

/** How long a revoked key may go on working. */
const CACHE_MS = 5000;
const MAX_CACHED = 20_000;

/** The key in an `Authorization` header. */
export function bearerKey(header: string | undefined): string {
  if (!header || /^bearer\s*$/i.test(header)) throw errors.keyMissing();
  const key = /^bearer +(.*)$/i.exec(header)?.[1];
  if (key === undefined) throw errors.keyMalformed();
  return key;
}

export function createKeyring({ sql, clock }: Runtime): Keyring {
  const cache = new Map<string, { until: number; found: Promise<Found | undefined> }>();

  async function read(key: string): Promise<Found | undefined> {
    const [found] = await sql<Found[]>`
      select k.id, k.app_id, k.livemode, k.last4, k.created_at, k.expires_at,
        a.status, a.api_version, a.join_code, a.allowance_id
      from api_keys k join apps a on a.id = k.app_id
      where k.hash = ${digest(key)} and k.revoked_at is null and a.status <> 'deleted'`;
    return found;
  }

  function find(key: string, now: number): Promise<Found | undefined> {
    const cached = cache.get(key);
    if (cached && cached.until > now) return cached.found;
    if (cache.size >= MAX_CACHED) cache.clear();
    const found = read(key);
    cache.set(key, { until: now + CACHE_MS, found });
    found.catch(() => cache.delete(key));
    return found;
  }

  return {
    async check(key) {
      if (!/^fk_(test|live)_\w{1,100}$/.test(key)) throw errors.keyMalformed();
      const now = clock.now();
      const found = await find(key, now);
      if (!found) throw errors.keyUnknown();
      if (found.expires_at && found.expires_at.getTime() <= now) throw errors.keyExpired();
      if (found.status === "suspended") throw errors.appSuspended();
      const { api_version: apiVersion, join_code: joinCode, allowance_id: allowance } = found;
      return { scope: scopeOf(found), key: found, apiVersion, joinCode, allowance };
    },
  };
}
