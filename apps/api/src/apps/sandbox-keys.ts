import { createAllowance, describeAllowance } from "@switchboard/core/access/allowances";
import { createAccount, createApp, toAccount, toApp } from "@switchboard/core/access/apps";
import { createKey, toApiKey } from "@switchboard/core/access/keys";
import { sharedSenders, toSender } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { DAY, HOUR } from "@switchboard/shared/contract/limits";
import { Account, Allowance, ApiKey, App, Sender } from "@switchboard/shared/contract/resources";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { newSecret } from "@switchboard/shared/runtime/secrets";
import * as v from "valibot";
import { usageHeaders } from "../auth/rate-limits.ts";
import { openRoute } from "../http/route.ts";
import { AppNameOrBlank } from "./name.ts";

const KEY_LIFE_MS = 7 * DAY;

export const createSandboxKey = openRoute({
  route: "POST /v1/sandbox/keys",
  name: "createSandboxKey",
  summary: "Make an app with a test key, with no account",
  body: fields({ name: maybe(AppNameOrBlank) }),
  status: 201,
  secret: true,
  answer: v.strictObject({
    key: v.string(),
    api_key: ApiKey,
    account: Account,
    app: App,
    allowance: v.optional(Allowance),
    claim_token: v.string(),
    claim_url: v.string(),
    senders: v.array(Sender),
  }),
  async handle({ runtime: { config }, limits, channels, network, body, setHeaders, commit }) {
    if (config.sandboxKeysPerHour === 0) throw errors.sandboxKeysOff();
    const usage = await limits.count(`sandbox-keys:${network}`, config.sandboxKeysPerHour, HOUR).catch(() => {
      throw errors.unavailable();
    });
    setHeaders(usageHeaders(usage));
    if (usage.exceeded) throw errors.tooManySandboxKeys(usage.resetMs);

    return commit(async (tx) => {
      const { sql, now } = tx;
      const name = body.name || "Sandbox app";
      const expiresAt = now + KEY_LIFE_MS;
      const allowance = await createAllowance(tx, "anonymous", expiresAt);
      const claimToken = newSecret("fct_");
      const account = await createAccount(tx, name);
      const app = await createApp(tx, { account: account.id, name, allowance, claimToken });
      const { key, row } = await createKey(tx, { app_id: app.id, livemode: false }, { expiresAt });
      return {
        key,
        api_key: toApiKey(row),
        account: toAccount(account),
        app: toApp(app),
        allowance: await describeAllowance(sql, allowance),
        claim_token: claimToken,
        claim_url: `${config.baseUrl}/admin/claim?token=${claimToken}`,
        senders: (await sharedSenders(sql)).map((sender) => toSender(sender, channels, app.join_code)),
      };
    });
  },
});
