import type { AppRow } from "@switchboard/core/access/apps";
import { setAppStatus } from "@switchboard/core/lifecycle/apps";
import { findOwnedApp, type OwnedApp, searchApps } from "@switchboard/core/reports/apps";
import type { OperatorApp } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import * as v from "valibot";
import { pageFields } from "../../http/paging.ts";
import { summarise } from "../apps/routes.ts";
import { adminRoute, SearchText } from "../route.ts";

async function describe(sql: Queryable, row: OwnedApp): Promise<OperatorApp> {
  const owner = row.owner_name === null ? undefined : { name: row.owner_name, email: row.owner_email ?? undefined };
  return { ...(await summarise(sql, row)), owner };
}

const listAllApps = adminRoute({
  route: "GET /operator/apps",
  access: "operator",
  query: v.object({ q: SearchText, after: v.optional(idSchema("app")), limit: pageFields.limit }),
  async handle({ runtime: { sql }, query: { q, after, limit } }) {
    const found = await searchApps(sql, { q, after, limit: limit + 1 });
    const data = await Promise.all(found.slice(0, limit).map((row) => describe(sql, row)));
    return { data, has_more: found.length > limit };
  },
});

const changeStatus = (verb: "suspend" | "resume", status: AppRow["status"]) =>
  adminRoute({
    route: `POST /operator/apps/{app}/${verb}`,
    access: "operator",
    async handle({ runtime: { sql }, channels, keys, params, commit }) {
      await commit((tx) => setAppStatus(tx, channels, params.app, status));
      const app = await findOwnedApp(sql, params.app);
      if (!app) throw errors.notFound("app");
      keys.forget(app.id);
      return describe(sql, app);
    },
  });

export const allAppRoutes = [listAllApps, changeStatus("suspend", "suspended"), changeStatus("resume", "active")];
