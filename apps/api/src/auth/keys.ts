import { findKeys, type KeyRow, type KeyWithApp, scopesOf } from "@switchboard/core/access/keys";
import { actorOf } from "@switchboard/core/access/members";
import type { UserRow } from "@switchboard/core/access/users";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Right } from "@switchboard/shared/contract/rights";
import type { Send } from "@switchboard/shared/contract/send";
import { type Refusal, ServiceError } from "@switchboard/shared/contract/service-error";
import { type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

/** How long a revoked key may go on working. */
const CACHE_MS = 5000;

const MAX_CACHED = 20_000;

/** The app and mode that a request acts for. */
export interface Caller {
  pass: Pass;
  scope: Scope;
  rights: readonly Right[];
  /** One of these two is set. */
  key?: KeyRow;
  person?: UserRow;
  apiVersion: string;
  joinCode: string;
  allowance: Id<"alw"> | null;
}

export type KeyHolder = Caller & { key: KeyRow };

/** Who a caller is, for the audit list. */
export const actorFor = ({ person, key, scope }: Caller) =>
  person ? actorOf(person) : `The ${scope.livemode ? "live" : "test"} key …${key?.last4}`;

/** Staff in the dashboard write under their own name. A key may give one. */
export const signed = <S extends Pick<Send, "author_name">>({ person }: Caller, send: S): S =>
  person ? { ...send, author_name: person.name } : send;

export interface Keyring {
  /** Throws the error that the key's holder should get. */
  check(key: string): Promise<KeyHolder>;
  /** Has this process read an app's keys afresh, after a change to them or to the app. */
  forget(app: Id<"app">): void;
}

/** Refuses a suspended app, whether a key or its owner asks. */
export function callerFor(
  scope: Scope,
  app: Omit<KeyWithApp, keyof KeyRow>,
  rights: readonly Right[],
): Omit<Caller, "pass"> {
  if (app.status === "suspended") throw errors.appSuspended();
  return { scope, rights, apiVersion: app.api_version, joinCode: app.join_code, allowance: app.allowance_id };
}

/** The key in an `Authorization` header. */
export function bearerKey(header: string | undefined): string {
  if (!header || /^bearer\s*$/i.test(header)) throw errors.keyMissing();
  const key = /^bearer +(.*)$/i.exec(header)?.[1];
  if (key === undefined) throw errors.keyMalformed();
  return key;
}

export function createKeyring({ sql, clock }: Runtime): Keyring {
  const cache = new Map<string, { until: number; found: Promise<KeyWithApp | undefined>; app?: Id<"app"> }>();

  function find(key: string, now: number): Promise<KeyWithApp | undefined> {
    const cached = cache.get(key);
    if (cached && cached.until > now) return cached.found;
    if (cache.size >= MAX_CACHED) cache.clear();
    const found = findKeys(sql, { key }).then(([row]) => row);
    const entry = { until: now + CACHE_MS, found };
    cache.set(key, entry);
    found.then(
      (row) => Object.assign(entry, { app: row?.app_id }),
      () => cache.delete(key),
    );
    return found;
  }

  function forget(app: Id<"app">) {
    for (const [key, entry] of cache) if (entry.app === app) cache.delete(key);
  }

  function admit(found: KeyWithApp | undefined, now: number) {
    if (!found) throw errors.keyUnknown();
    if (found.expires_at && found.expires_at.getTime() <= now) throw errors.keyExpired();
    return Object.assign(callerFor(scopeOf(found), found, scopesOf(found)), { key: found });
  }

  const readAgain = createBatcher({
    async run(ids: Id<"key">[]) {
      const rows = await findKeys(sql, { ids: [...new Set(ids)] });
      const byId = new Map(rows.map((row) => [row.id, row]));
      return ids.map((id) => byId.get(id));
    },
  });

  // Postgres is asked, so it does not matter which process made a change, and there is no announcement to lose.
  async function checkAgain(key: string, id: Id<"key">) {
    const found = await readAgain(id);
    try {
      admit(found, clock.now());
    } catch (fault) {
      // Otherwise the next request would be let in to wait again.
      cache.delete(key);
      throw fault;
    }
  }

  return {
    async check(key) {
      if (!/^fk_(test|live)_\w{1,100}$/.test(key)) throw errors.keyMalformed();
      const now = clock.now();
      const holder = admit(await find(key, now), now);
      const { id } = holder.key;
      return Object.assign(holder, { pass: { id, shownAt: performance.now(), check: () => checkAgain(key, id) } });
    },
    forget,
  };
}

/** What let a caller in: a key, or a dashboard session in one app. It can end while a request is still open. */
export interface Pass {
  id: string;
  /** When the request was admitted, by `performance.now()`. */
  shownAt: number;
  /** Asks Postgres afresh, and throws the error that a new request would get. */
  check(): Promise<unknown>;
}

/** Whether a refusal is about the caller's key or app, whatever the request was. */
export const isLossOfAccess = ({ type, channel_code }: Refusal) =>
  type === "authentication" || channel_code === "app_suspended";

/** Why a pass no longer holds, if it does not. An outage is no reason. */
export function refusalOf(pass: Pass): Promise<ServiceError | undefined> {
  return pass.check().then(
    () => undefined,
    (fault) => (fault instanceof ServiceError ? fault : undefined),
  );
}
