import {
  answerRepeat,
  cancelReservation,
  findRecords,
  type Idempotency,
  insertRecords,
  keepAnswer,
  type RecordKey,
  recordKey,
} from "@switchboard/core/idempotency/records";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { MINUTE } from "@switchboard/shared/contract/limits";
import {
  isPassing,
  type Refusal,
  ServiceError,
  statusOf,
  toErrorObject,
} from "@switchboard/shared/contract/service-error";
import { isUniqueViolation, type Queryable } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest } from "@switchboard/shared/runtime/secrets";
import { transact } from "@switchboard/shared/runtime/transaction";
import { isLossOfAccess } from "../auth/keys.ts";
import { type Call, Prepared, type Route } from "./route.ts";

/** A request that died leaves its key reserved for this long. */
const LEASE_MS = MINUTE;

export function readIdempotency(key: unknown, param: string, path: string, body: unknown): Idempotency | undefined {
  if (key === undefined || key === null) return undefined;
  if (typeof key !== "string" || key.length < 1 || key.length > 255) {
    throw errors.invalid(param, "must be a string of 1 to 255 characters");
  }
  return { key, fingerprint: digest(`${path} ${canonical(body)}`) };
}

/** The same for JSON that differs only in spacing, escapes or the order of keys. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`).join()}}`;
}

/** A key that was revoked during a wait says nothing about the same request with a good one. */
const isAboutRequest = (refusal: Refusal) => !isPassing(refusal) && !isLossOfAccess(refusal);

interface Once {
  owner: Omit<RecordKey, "key">;
  idempotency: Idempotency;
  requestId: Id<"req">;
  route: Pick<Route, "status" | "secret">;
}

/** Runs a request under its idempotency key: reserves the key, then commits the answer with the effect. */
export async function runOnce(runtime: Runtime, once: Once, run: (commit: Call["commit"]) => Promise<unknown>) {
  const { sql, clock, config } = runtime;
  const { owner, idempotency, requestId, route } = once;
  const key = { ...owner, key: idempotency.key };

  const first = (await findRecords(sql, [key], clock.now())).get(recordKey(key));
  if (first) {
    const repeat = answerRepeat(first, idempotency.fingerprint);
    if ("refusal" in repeat) throw new ServiceError(repeat.refusal);
    return new Prepared(repeat.replay.body, repeat.replay.status, true);
  }
  try {
    const record = { ...owner, ...idempotency, request_id: requestId, status: null, body: null };
    await transact(runtime, async (tx) => insertRecords(tx, [record], tx.now + LEASE_MS));
  } catch (error) {
    if (!isUniqueViolation(error)) throw error;
    return runOnce(runtime, once, run);
  }

  const reservation = { ...key, request_id: requestId };
  const keep = (db: Queryable, status: number, body: string | null) =>
    keepAnswer(db, reservation, { status, body }, clock.now());

  try {
    return await run((effect) =>
      transact(runtime, async (tx) => {
        const result = await effect(tx);
        const { json, status } = result instanceof Prepared ? result : new Prepared(JSON.stringify(result));
        const isSecret = typeof route.secret === "function" ? route.secret(result) : route.secret;
        const kept = await keep(tx.sql, status ?? route.status ?? 200, isSecret ? null : json);
        // The lease ran out, and a repeat has the key now.
        if (!kept) throw errors.stillRunning();
        return result;
      }),
    );
  } catch (error) {
    const lasting = error instanceof ServiceError && isAboutRequest(error.refusal) ? error.refusal : undefined;
    const ending = lasting
      ? keep(sql, statusOf(lasting), JSON.stringify({ error: toErrorObject(lasting, config.baseUrl, requestId) }))
      : cancelReservation(sql, reservation);
    // If this fails too, the lease frees the key.
    await ending.catch(() => {});
    throw error;
  }
}
