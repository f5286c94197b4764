import type { OperatorApp } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { setAppStatus } from "@switchboard/shared/store/app-status";
import type { AppRow } from "@switchboard/shared/store/apps";
import type { Queryable } from "@switchboard/shared/store/database";
import * as v from "valibot";
import { pageFields } from "../../http/paging.ts";
import { summarise } from "../apps/routes.ts";
import { adminRoute } from "../route.ts";
import { anyCase, SearchText } from "../search.ts";

type OwnedApp = AppRow & { owner_name: string | null; owner_email: string | null };

/** An owner whom `apps create --owner` named may not have signed in yet. */
function appsWithOwners(sql: Queryable) {
  return sql`(
    select a.*, coalesce(u.name, c.owner_email) as owner_name, coalesce(u.email, c.owner_email) as owner_email
    from apps a left join accounts c on c.id = a.account_id left join users u on u.account_id = a.account_id
    where a.status <> 'deleted') apps`;
}

async function describe(sql: Queryable, row: OwnedApp): Promise<OperatorApp> {
  const owner = row.owner_name === null ? undefined : { name: row.owner_name, email: row.owner_email ?? undefined };
  return { ...(await summarise(sql, row)), owner };
}

const listAllApps = adminRoute({
  route: "GET /operator/apps",
  access: "operator",
  query: v.object({ q: SearchText, after: v.optional(idSchema("app")), limit: pageFields.limit }),
  async handle({ runtime: { sql }, query: { q, after, limit } }) {
    const found = await sql<OwnedApp[]>`
      select * from ${appsWithOwners(sql)} where ${after ? sql`id < ${after}` : sql`true`}
        ${q ? sql`and (id = ${q} or concat_ws(' ', name, owner_name, owner_email) ~ ${anyCase(q)})` : sql``}
      order by id desc limit ${limit + 1}`;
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
      const [app] = await sql<OwnedApp[]>`select * from ${appsWithOwners(sql)} where id = ${params.app}`;
      if (!app) throw errors.notFound("app");
      keys.forget(app.id);
      return describe(sql, app);
    },
  });

export const allAppRoutes = [listAllApps, changeStatus("suspend", "suspended"), changeStatus("resume", "active")];
