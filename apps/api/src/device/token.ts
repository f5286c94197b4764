import { describeAllowance } from "@switchboard/core/access/allowances";
import { findAccount, findApp, toAccount, toApp } from "@switchboard/core/access/apps";
import {
  type Authorization,
  changeAuthorization,
  deviceStatusOf,
  INTERVAL_SECONDS,
  lockAuthorization,
} from "@switchboard/core/access/devices";
import { claimErrors } from "@switchboard/core/access/errors";
import { createKey, revokeSandboxKeys, toApiKey } from "@switchboard/core/access/keys";
import { actorOf, roleIn } from "@switchboard/core/access/members";
import { findUserById } from "@switchboard/core/access/users";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { Account, Allowance, ApiKey, App } from "@switchboard/shared/contract/resources";
import { ROLE_RIGHTS } from "@switchboard/shared/contract/rights";
import { fields } from "@switchboard/shared/contract/validate";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import * as v from "valibot";
import { spend } from "../auth/rate-limits.ts";
import { PastedSecret } from "../http/query.ts";
import { openRoute } from "../http/route.ts";

const POLLS = { name: "device-polls", limit: 300, windowMs: MINUTE, refuse: claimErrors.tooManyPolls };
/** Polls that leave on time may arrive closer together. */
const JITTER_MS = 200;

const Poll = v.strictObject({
  status: v.picklist(["pending", "approved", "denied", "expired"]),
  interval: v.pipe(v.number(), v.integer()),
  key: v.optional(v.string()),
  api_key: v.optional(ApiKey),
  account: v.optional(Account),
  app: v.optional(App),
  claimed: v.optional(v.boolean()),
  allowance: v.optional(Allowance),
  user: v.optional(v.strictObject({ name: v.string(), provider: v.string(), email: v.optional(v.string()) })),
});
type Outcome = Omit<v.InferOutput<typeof Poll>, "interval">;

async function handOutKey(tx: Transaction, authorization: Authorization): Promise<Outcome> {
  const { sql } = tx;
  await changeAuthorization(tx, authorization, { status: "collected" });
  const app = await findApp(sql, authorization.app_id ?? "");
  const account = app && (await findAccount(sql, app.account_id));
  const user = await findUserById(sql, authorization.user_id ?? "");
  if (!app || !account || !user) return { status: "expired" };
  // They may have left the team since they approved.
  const role = await roleIn(sql, account.id, user.id);
  if (!role || !ROLE_RIGHTS[role].includes("manage")) return { status: "expired" };
  if (authorization.claims) await revokeSandboxKeys(tx, app.id);
  const { key, row } = await createKey(
    tx,
    { app_id: app.id, livemode: false },
    { actor: actorOf(user), holder: user.id },
  );
  return {
    status: "approved",
    key,
    api_key: toApiKey(row),
    account: toAccount(account),
    app: toApp(app),
    claimed: authorization.claims,
    allowance: await describeAllowance(sql, app.allowance_id),
    user: { name: user.name, provider: user.provider, email: user.email ?? undefined },
  };
}

async function poll(tx: Transaction, deviceCode: string): Promise<Outcome> {
  const { now } = tx;
  const authorization = await lockAuthorization(tx, deviceCode);
  // An unknown code cannot be told from one that retention has removed.
  if (!authorization) return { status: "expired" };
  const status = deviceStatusOf(authorization, now);
  if (status === "denied" || status === "expired") return { status };

  const waitMs = (authorization.polled_at?.getTime() ?? 0) + INTERVAL_SECONDS * SECOND - now;
  if (waitMs > JITTER_MS) throw claimErrors.pollTooSoon(Math.min(waitMs, INTERVAL_SECONDS * SECOND));
  if (status === "approved") return handOutKey(tx, authorization);
  await changeAuthorization(tx, authorization, { polled_at: new Date(now) });
  return { status };
}

export const pollDeviceToken = openRoute({
  route: "POST /v1/device/token",
  name: "pollDeviceToken",
  summary: "Ask how a sign-in stands; once it is approved, this gives a test key, one time",
  body: fields({
    device_code: v.pipe(
      PastedSecret,
      v.check((code) => code.startsWith("fdc_"), "must be the sign-in's `device_code`, which begins with fdc_"),
    ),
  }),
  secret: (answer) => "key" in answer,
  answer: Poll,
  async handle({ keys, limits, network, body, commit }) {
    await spend(limits, POLLS, network);
    const answer = await commit(async (tx) => ({ ...(await poll(tx, body.device_code)), interval: INTERVAL_SECONDS }));
    if (answer.app) keys.forget(answer.app.id);
    return answer;
  },
});
