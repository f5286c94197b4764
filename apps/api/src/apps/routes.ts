import { Account, Allowance, ApiKey, App } from "@switchboard/shared/contract/resources";
import { type AccountRow, type AppRow, toAccount, toApiKey, toApp } from "@switchboard/shared/store/apps";
import type { Queryable } from "@switchboard/shared/store/database";
import * as v from "valibot";
import type { Caller } from "../auth/keys.ts";
import { route } from "../http/route.ts";
import { describeAllowance } from "./allowance.ts";
import { createSandboxKey } from "./sandbox-keys.ts";

const AppInfo = v.strictObject({
  account: Account,
  app: App,
  api_key: ApiKey,
  livemode: v.boolean(),
  allowance: v.optional(Allowance),
});

async function describeApp(sql: Queryable, { scope, key }: Caller) {
  const [app] = await sql<[AppRow]>`select * from apps where id = ${scope.app_id}`;
  const [account] = await sql<[AccountRow]>`select * from accounts where id = ${app.account_id}`;
  return {
    account: toAccount(account),
    app: toApp(app),
    api_key: toApiKey(key),
    livemode: scope.livemode,
    allowance: await describeAllowance(sql, app.allowance_id),
  };
}

const getApp = route({
  route: "GET /v1/app",
  name: "getApp",
  summary: "The key's app, account and what is left of its allowance",
  answer: AppInfo,
  handle: ({ runtime, caller }) => describeApp(runtime.sql, caller),
});

export const appRoutes = [createSandboxKey, getApp];
