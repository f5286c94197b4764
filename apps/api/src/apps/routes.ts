import { describeAllowance } from "@switchboard/core/access/allowances";
import { changeApp, findAccount, readApp, toAccount, toApp } from "@switchboard/core/access/apps";
import { toApiKey } from "@switchboard/core/access/keys";
import { comparableWord, MAX_OPT_OUT_WORD_CHARACTERS } from "@switchboard/core/conversations/consent";
import { errors } from "@switchboard/shared/contract/errors";
import { Account, Allowance, ApiKey, App } from "@switchboard/shared/contract/resources";
import { fields, maybe, text } from "@switchboard/shared/contract/validate";
import type { Queryable } from "@switchboard/shared/postgres/database";
import * as v from "valibot";
import type { Caller } from "../auth/keys.ts";
import { Prepared, route } from "../http/route.ts";
import { AppName } from "./name.ts";
import { createSandboxKey } from "./sandbox-keys.ts";

const MAX_OPT_OUT_WORDS = 100;

const AppInfo = v.strictObject({
  account: Account,
  app: App,
  api_key: ApiKey,
  livemode: v.boolean(),
  allowance: v.optional(Allowance),
});

async function describeApp(sql: Queryable, { scope, key }: Pick<Caller, "scope" | "key">): Promise<Prepared> {
  const app = await readApp(sql, scope.app_id);
  if (!app) throw errors.notFound("app");
  const allowance = await describeAllowance(sql, app.allowance_id);
  const account = await findAccount(sql, app.account_id);
  // A claim has just moved the app, and removed the account and allowance that it had.
  if (!account) return describeApp(sql, { scope, key });
  const info = {
    account: toAccount(account),
    app: toApp(app),
    api_key: key && toApiKey(key),
    livemode: scope.livemode,
    allowance,
  };
  // The dashboard holds no key, so its answer alone lacks `api_key`.
  return new Prepared(JSON.stringify(info));
}

const getApp = route({
  route: "GET /v1/app",
  name: "getApp",
  needs: ["read"],
  summary: "The key's app, account and what is left of its allowance",
  answer: AppInfo,
  handle: ({ runtime, caller }) => describeApp(runtime.sql, caller),
});

const OptOutWord = v.pipe(
  text(MAX_OPT_OUT_WORD_CHARACTERS),
  v.check((word) => comparableWord(word) !== "", "must have more than spaces and punctuation"),
);

const updateApp = route({
  route: "PATCH /v1/app",
  name: "updateApp",
  needs: ["manage"],
  summary: "Rename the app or change its settings, in both modes",
  body: fields({
    name: maybe(AppName),
    settings: maybe(
      fields({
        transcription: maybe(v.boolean()),
        auto_read: maybe(v.boolean()),
        inbound_edits: maybe(v.boolean()),
        window_closing: maybe(v.boolean()),
        opt_out_words: maybe(v.pipe(v.array(OptOutWord), v.maxLength(MAX_OPT_OUT_WORDS))),
      }),
    ),
  }),
  answer: AppInfo,
  async handle({ runtime: { sql }, caller, body }) {
    await changeApp(sql, caller.scope.app_id, body);
    return describeApp(sql, caller);
  },
});

export const appRoutes = [createSandboxKey, getApp, updateApp];
