import { describeAllowance } from "@switchboard/core/access/allowances";
import { type AppRow, appsOf, createOwnApp, findOwnerlessApps, toApp } from "@switchboard/core/access/apps";
import { setAppStatus } from "@switchboard/core/lifecycle/apps";
import type { AppSummary } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { fields } from "@switchboard/shared/contract/validate";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { AppName } from "../../apps/name.ts";
import { adminRoute } from "../route.ts";
import { ownedApp } from "./owned.ts";

export async function summarise(sql: Queryable, app: AppRow & Pick<AppSummary, "ownerless">): Promise<AppSummary> {
  return {
    app: toApp(app),
    status: app.status,
    ownerless: app.ownerless,
    allowance: await describeAllowance(sql, app.allowance_id),
  };
}

const listApps = adminRoute({
  route: "GET /apps",
  access: "person",
  async handle({ runtime, user }) {
    const { sql } = runtime;
    const apps = [...(await appsOf(sql, user)), ...(user.is_operator ? await findOwnerlessApps(runtime) : [])];
    return { data: await Promise.all(apps.map((app) => summarise(sql, app))), has_more: false };
  },
});

const makeApp = adminRoute({
  route: "POST /apps",
  access: "person",
  body: fields({ name: AppName }),
  status: 201,
  handle: ({ user, body, commit }) => commit(async (tx) => summarise(tx.sql, await createOwnApp(tx, user, body.name))),
});

const showApp = adminRoute({
  route: "GET /apps/{app}",
  access: "person",
  handle: async ({ runtime, user, params }) => summarise(runtime.sql, await ownedApp(runtime, user, params.app)),
});

const deleteApp = adminRoute({
  route: "DELETE /apps/{app}",
  access: "person",
  async handle({ runtime, channels, keys, user, params, commit }) {
    const { id, status } = await ownedApp(runtime, user, params.app);
    // Its data stays until the operator has decided.
    if (status === "suspended") throw errors.appSuspended();
    const app = await commit((tx) => setAppStatus(tx, channels, id, "deleted"));
    if (!app) throw errors.notFound("app");
    keys.forget(id);
    return summarise(runtime.sql, app);
  },
});

export const ownAppRoutes = [listApps, makeApp, showApp, deleteApp];
