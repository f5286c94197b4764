import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { Account, Allowance, ApiKey, App } from "@switchboard/shared/contract/resources";
import { fields } from "@switchboard/shared/contract/validate";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest } from "@switchboard/shared/runtime/secrets";
import { type AccountRow, type AppRow, createKey, toAccount, toApiKey, toApp } from "@switchboard/shared/store/apps";
import type { Transaction } from "@switchboard/shared/store/transaction";
import * as v from "valibot";
import { describeAllowance } from "../apps/allowance.ts";
import { claimErrors } from "../claims/errors.ts";
import { PastedSecret } from "../claims/proof.ts";
import { openRoute } from "../http/route.ts";
import { type Authorization, INTERVAL_SECONDS, spend, statusOf } from "./authorizations.ts";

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
  const { sql, now } = tx;
  await sql`update device_authorizations set status = 'collected' where code_hash = ${authorization.code_hash}`;
  const [app] = await sql<AppRow[]>`select * from apps where id = ${authorization.app_id} and status <> 'deleted'`;
  if (!app) return { status: "expired" };
  const [account] = await sql<[AccountRow]>`select * from accounts where id = ${app.account_id}`;
  const [user] = await sql<[{ name: string; provider: string; email: string | null }]>`
    select name, provider, email from users where id = ${authorization.user_id}`;
  if (authorization.claims) {
    // Keys that the person has made since approving do not expire, and stay.
    await sql`
      update api_keys set revoked_at = ${iso(now)}
      where app_id = ${app.id} and expires_at is not null and revoked_at is null`;
  }
  const { key, row } = await createKey(tx, { app_id: app.id, livemode: false });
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
  const { sql, now } = tx;
  const [authorization] = await sql<Authorization[]>`
    select * from device_authorizations where code_hash = ${digest(deviceCode)} for update`;
  // An unknown code cannot be told from one that retention has removed.
  if (!authorization) return { status: "expired" };
  const status = statusOf(authorization, now);
  if (status === "denied" || status === "expired") return { status };

  const waitMs = (authorization.polled_at?.getTime() ?? 0) + INTERVAL_SECONDS * SECOND - now;
  if (waitMs > JITTER_MS) throw claimErrors.pollTooSoon(Math.min(waitMs, INTERVAL_SECONDS * SECOND));
  if (status === "approved") return handOutKey(tx, authorization);
  await sql`update device_authorizations set polled_at = ${iso(now)} where code_hash = ${authorization.code_hash}`;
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
