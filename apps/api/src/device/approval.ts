import type { DeviceDecision, DeviceRequest } from "@switchboard/shared/contract/claims";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { iso } from "@switchboard/shared/runtime/clock";
import { type AppRow, toApp } from "@switchboard/shared/store/apps";
import type { Queryable } from "@switchboard/shared/store/database";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { adminRoute } from "../admin/route.ts";
import { createOwnApp, type Owner } from "../apps/own-app.ts";
import type { RateLimits } from "../auth/rate-limits.ts";
import { claimApp, findObstacle, toProblem } from "../claims/claim.ts";
import { claimErrors } from "../claims/errors.ts";
import { warnOfSeats } from "../claims/seats.ts";
import { type Authorization, claimOf, spend, statusOf } from "./authorizations.ts";
import { TypedUserCode } from "./user-code.ts";

// Right codes count too, or a guesser who is over the limit would still learn from the answer.
const TRIES = { name: "device-codes", limit: 40, windowMs: 10 * MINUTE, refuse: claimErrors.tooManyCodes };
/** For a guesser with many accounts. */
const NETWORK_TRIES = { ...TRIES, limit: 200 };

async function countTry({ limits, user, network }: { limits: RateLimits; user: { id: string }; network: string }) {
  await spend(limits, TRIES, user.id);
  await spend(limits, NETWORK_TRIES, network);
}

async function lockPending({ sql, now }: Transaction, userCode: string): Promise<Authorization> {
  const [found] = await sql<Authorization[]>`
    select * from device_authorizations where user_code = ${userCode} for update`;
  if (!found) throw claimErrors.codeUnknown();
  if (found.status !== "pending") throw claimErrors.codeDecided(found.status === "denied" ? "denied" : "approved");
  if (statusOf(found, now) === "expired") throw claimErrors.codeExpired();
  return found;
}

async function describeChoice(sql: Queryable, person: Owner, authorization: Authorization, now: number) {
  const claim = claimOf(authorization);
  if (!claim) {
    const apps = await sql<AppRow[]>`
      select * from apps where account_id = ${person.account_id} and status = 'active' order by id desc`;
    return { apps: apps.map(toApp) };
  }
  const [app] = await sql<AppRow[]>`select * from apps where id = ${claim.app}`;
  return {
    claims: app && { id: app.id, name: app.name, created_at: iso(app.created_at) },
    problem: toProblem(await findObstacle(sql, person, claim, now)),
    warning: app && (await warnOfSeats(sql, app, person.allowance_id)),
  };
}

/** The app that a plain sign-in's key will be for. */
async function chooseApp(tx: Transaction, person: Owner, id: Id<"app"> | undefined): Promise<AppRow> {
  if (!id) return createOwnApp(tx, person, "My app");
  const [app] = await tx.sql<AppRow[]>`
    select * from apps where id = ${id} and account_id = ${person.account_id} and status <> 'deleted'`;
  if (!app) throw errors.notFound("app", "app");
  if (app.status === "suspended") throw errors.appSuspended();
  return app;
}

const showRequest = adminRoute({
  route: "GET /device",
  access: "person",
  query: fields({ user_code: TypedUserCode }),
  async handle(call): Promise<DeviceRequest> {
    await countTry(call);
    const { sql, clock } = call.runtime;
    const now = clock.now();
    const [found] = await sql<Authorization[]>`
      select * from device_authorizations where user_code = ${call.query.user_code}`;
    if (!found) throw claimErrors.codeUnknown();
    const status = found.status === "collected" ? "approved" : statusOf(found, now);
    return {
      user_code: found.user_code,
      status,
      requested_at: iso(found.created_at),
      expires_at: iso(found.expires_at),
      network: found.network,
      ...(status === "pending" && (await describeChoice(sql, call.user, found, now))),
    };
  },
});

const approve = adminRoute({
  route: "POST /device/approve",
  access: "person",
  body: fields({ user_code: TypedUserCode, app: maybe(idSchema("app")) }),
  async handle(call): Promise<DeviceDecision> {
    const { user, body, keys } = call;
    await countTry(call);
    const app = await call.commit(async (tx) => {
      const authorization = await lockPending(tx, body.user_code);
      const claim = claimOf(authorization);
      if (claim && body.app && body.app !== claim.app) {
        throw errors.invalid("app", "is not the app that this sign-in claims", "Leave `app` out.");
      }
      const chosen = claim ? await claimApp(tx, user, claim) : await chooseApp(tx, user, body.app);
      await tx.sql`
        update device_authorizations set status = 'approved', user_id = ${user.id}, app_id = ${chosen.id}
        where code_hash = ${authorization.code_hash}`;
      return chosen;
    });
    // The sandbox key works on until the new one is collected, under the person's allowance.
    keys.forget(app.id);
    return { status: "approved", app: toApp(app) };
  },
});

const deny = adminRoute({
  route: "POST /device/deny",
  access: "person",
  body: fields({ user_code: TypedUserCode, app: maybe(idSchema("app")) }),
  async handle(call): Promise<DeviceDecision> {
    await countTry(call);
    return call.commit(async (tx) => {
      const { code_hash } = await lockPending(tx, call.body.user_code);
      await tx.sql`
        update device_authorizations set status = 'denied', user_id = ${call.user.id} where code_hash = ${code_hash}`;
      return { status: "denied" as const };
    });
  },
});

export const approvalRoutes = [showRequest, approve, deny];
