import { type AppRow, createOwnApp, readApp, toApp } from "@switchboard/core/access/apps";
import { warnOfSeats } from "@switchboard/core/access/claim-seats";
import { claimApp, findObstacle, toProblem } from "@switchboard/core/access/claims";
import {
  type Authorization,
  changeAuthorization,
  claimOf,
  deviceStatusOf,
  findAuthorization,
  lockPending,
  TypedUserCode,
} from "@switchboard/core/access/devices";
import { claimErrors } from "@switchboard/core/access/errors";
import { appsOf } from "@switchboard/core/access/members";
import { asOwner, type UserRow } from "@switchboard/core/access/users";
import type { DeviceDecision, DeviceRequest } from "@switchboard/shared/contract/claims";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { ROLE_RIGHTS } from "@switchboard/shared/contract/rights";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { demand } from "../auth/needs.ts";
import { type RateLimits, spend } from "../auth/rate-limits.ts";
import { adminRoute } from "./route.ts";

// Right codes count too, or a guesser who is over the limit would still learn from the answer.
const TRIES = { name: "device-codes", limit: 40, windowMs: 10 * MINUTE, refuse: claimErrors.tooManyCodes };
/** For a guesser with many accounts. */
const NETWORK_TRIES = { ...TRIES, limit: 200 };

async function countTry({ limits, user, network }: { limits: RateLimits; user: { id: string }; network: string }) {
  await spend(limits, TRIES, user.id);
  await spend(limits, NETWORK_TRIES, network);
}

async function describeChoice(sql: Queryable, person: UserRow, authorization: Authorization, now: number) {
  const claim = claimOf(authorization);
  if (!claim) {
    const apps = (await appsOf(sql, person)).filter(
      ({ status, role }) => status === "active" && ROLE_RIGHTS[role].includes("manage"),
    );
    return { apps: apps.map(toApp) };
  }
  const app = await readApp(sql, claim.app);
  return {
    claims: app && { id: app.id, name: app.name, created_at: iso(app.created_at) },
    problem: toProblem(await findObstacle(sql, asOwner(person), claim, now)),
    warning: app && (await warnOfSeats(sql, app, person.allowance_id)),
  };
}

/** The app that a plain sign-in's key will be for. */
async function chooseApp(tx: Transaction, person: UserRow, id: Id<"app"> | undefined, code: string): Promise<AppRow> {
  // Named for the code that the agent showed, so that several can be told apart.
  if (!id) return createOwnApp(tx, asOwner(person), `Agent ${code}`);
  const [app] = await appsOf(tx.sql, person, id);
  if (!app) throw errors.notFound("app", "app");
  demand({ rights: ROLE_RIGHTS[app.role] }, ["manage"]);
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
    const found = await findAuthorization(sql, call.query.user_code);
    if (!found) throw claimErrors.codeUnknown();
    const status = found.status === "collected" ? "approved" : deviceStatusOf(found, now);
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
      const chosen = claim
        ? await claimApp(tx, asOwner(user), claim)
        : await chooseApp(tx, user, body.app, body.user_code);
      await changeAuthorization(tx, authorization, { status: "approved", user_id: user.id, app_id: chosen.id });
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
      const authorization = await lockPending(tx, call.body.user_code);
      await changeAuthorization(tx, authorization, { status: "denied", user_id: call.user.id });
      return { status: "denied" as const };
    });
  },
});

export const approvalRoutes = [showRequest, approve, deny];
