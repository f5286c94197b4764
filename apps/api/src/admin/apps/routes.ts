import { describeAllowance } from "@switchboard/core/access/allowances";
import { type AppRow, createOwnApp, findOwnerlessApps, toApp } from "@switchboard/core/access/apps";
import { audit } from "@switchboard/core/access/audit";
import { actorOf, appsOf, type MemberApp, roleIn } from "@switchboard/core/access/members";
import { asOwner } from "@switchboard/core/access/users";
import { setAppStatus } from "@switchboard/core/lifecycle/apps";
import type { AppSummary } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { ROLE_RIGHTS } from "@switchboard/shared/contract/rights";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { AppName } from "../../apps/name.ts";
import { demand } from "../../auth/needs.ts";
import { adminRoute } from "../route.ts";

export async function summarise(
  sql: Queryable,
  app: AppRow & Pick<AppSummary, "ownerless" | "role"> & Pick<MemberApp, "team">,
): Promise<AppSummary> {
  return {
    app: toApp(app),
    status: app.status,
    ownerless: app.ownerless,
    role: app.role,
    team: app.team ?? undefined,
    allowance: await describeAllowance(sql, app.allowance_id),
  };
}

const listApps = adminRoute({
  route: "GET /apps",
  access: "person",
  async handle({ runtime, user }) {
    const { sql } = runtime;
    const apps = [
      ...(await appsOf(sql, user)),
      ...(user.is_operator ? await findOwnerlessApps(runtime) : []).map((app) => ({ ...app, role: "owner" as const })),
    ];
    return { data: await Promise.all(apps.map((app) => summarise(sql, app))), has_more: false };
  },
});

const makeApp = adminRoute({
  route: "POST /apps",
  access: "person",
  body: fields({ name: AppName, account: maybe(idSchema("acct")) }),
  status: 201,
  handle: ({ user, body, commit }) =>
    commit(async (tx) => {
      const account_id = body.account ?? asOwner(user).account_id;
      const role = await roleIn(tx.sql, account_id, user.id);
      if (!role) throw errors.notFound("account", "account");
      demand({ rights: ROLE_RIGHTS[role] }, ["manage"]);
      return summarise(tx.sql, { ...(await createOwnApp(tx, { ...user, account_id }, body.name)), role });
    }),
});

const showApp = adminRoute({
  route: "GET /apps/{app}",
  access: "person",
  needs: ["inbox"],
  evenSuspended: true,
  handle: ({ runtime, app }) => summarise(runtime.sql, app),
});

const deleteApp = adminRoute({
  route: "DELETE /apps/{app}",
  access: "person",
  // Not while it is suspended: its data stays until the operator has decided.
  needs: ["own"],
  async handle({ runtime, channels, keys, user, app: { id, name }, commit }) {
    const app = await commit(async (tx) => {
      await audit(tx, { app_id: id }, actorOf(user), "app.deleted", name);
      return setAppStatus(tx, channels, id, "deleted");
    });
    if (!app) throw errors.notFound("app");
    keys.forget(id);
    return summarise(runtime.sql, app);
  },
});

export const ownAppRoutes = [listApps, makeApp, showApp, deleteApp];
