// Turn states are kept only for the apps in `turn_takers`, which an app joins with its first claim or held delivery.

import { timePart } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { callFunction } from "@switchboard/shared/postgres/functions";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import { holdingEndpoints } from "../webhooks/endpoints.ts";

/** How far back an app's first claim looks. */
const LOOK_BACK_MS = DAY;
const SCAN_BATCH = 5000;

interface TakerRow {
  /** Events up to this id need no turn. */
  since: string;
  /** The time of the first claim, as the start of an id. */
  first_claim: string | null;
  /** How far the first claim's search of the log has come. Null once it is done. */
  scanned_to: string | null;
}

async function findTaker(sql: Queryable, scope: Scope): Promise<TakerRow | undefined> {
  const [taker] = await sql<TakerRow[]>`
    select since, first_claim, scanned_to from turn_takers where ${inScope(sql, scope)}`;
  return taker;
}

/** Waits for the transactions that found no row, so that each message is either noted by its writer or in the log. */
export async function becomeTaker({ sql }: Transaction, scope: Scope): Promise<void> {
  await sql.batch([
    sql`select pg_advisory_xact_lock(taker_lock(${scope.app_id}, ${scope.livemode}))`,
    sql`insert into turn_takers (app_id, livemode) values (${scope.app_id}, ${scope.livemode}) on conflict do nothing`,
  ]);
}

/** For a change that may make an endpoint hold turns. If none did, what came before was answered some other way. */
export async function beginHolding({ sql, now }: Transaction, scope: Scope): Promise<void> {
  if ((await holdingEndpoints(sql, scope)).length > 0) return;
  await sql`update turn_takers set since = ${`evt_${timePart(now)}`} where ${inScope(sql, scope)} and first_claim is null`;
}

/** Makes an app ready for claims. The first one searches the last day's log; if it dies, the next goes on from there. */
export async function beginClaiming(runtime: Runtime, scope: Scope): Promise<void> {
  let taker = await findTaker(runtime.sql, scope);
  if (!taker?.first_claim) {
    taker = await transact(runtime, async (tx) => {
      await becomeTaker(tx, scope);
      const since = `evt_${timePart(tx.now - LOOK_BACK_MS)}`;
      await tx.sql`
        update turn_takers set since = ${since}, scanned_to = ${since}, first_claim = ${timePart(tx.now + 1)}
        where ${inScope(tx.sql, scope)} and first_claim is null`;
      return findTaker(tx.sql, scope);
    });
  }
  for (let more = Boolean(taker?.scanned_to); more; ) more = await transact(runtime, (tx) => scanLog(tx, scope));
}

/** Marks the conversations of some more events as waiting, unless a send followed. Gives whether any are left. */
async function scanLog({ sql, now }: Transaction, scope: Scope): Promise<boolean> {
  const [taker] = await sql<TakerRow[]>`select * from turn_takers where ${inScope(sql, scope)} for no key update`;
  if (!taker?.scanned_to) return false;
  const { app_id, livemode } = scope;
  const range = [taker.scanned_to, taker.first_claim, SCAN_BATCH];
  const last = await callFunction<string | null>(sql, "scan_log", app_id, livemode, ...range, iso(now));
  await sql`update turn_takers set scanned_to = ${last} where ${inScope(sql, scope)}`;
  return last !== null;
}
