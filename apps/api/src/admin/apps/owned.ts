import { type AppRow, findApp } from "@switchboard/core/access/apps";
import { errors } from "@switchboard/shared/contract/errors";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { type Caller, callerFor } from "../../auth/keys.ts";
import type { User } from "../session.ts";

/** Another person's app does not exist, even for an operator. */
export async function ownedApp(sql: Queryable, user: User, id: string): Promise<AppRow> {
  const app = await findApp(sql, id);
  if (app?.account_id !== user.account_id) throw errors.notFound("app");
  return app;
}

interface ModePath {
  app: string;
  mode: string;
}

/** One mode of a person's app, even a suspended one. */
export async function ownedMode(sql: Queryable, user: User, path: ModePath) {
  if (path.mode !== "test" && path.mode !== "live") throw errors.notFound("mode");
  const app = await ownedApp(sql, user, path.app);
  return { app, scope: { app_id: app.id, livemode: path.mode === "live" } };
}

/** A person in one mode of their app has the rights of that mode's key. */
export async function actAs(sql: Queryable, user: User, path: ModePath): Promise<Omit<Caller, "pass">> {
  const { app, scope } = await ownedMode(sql, user, path);
  return callerFor(scope, app);
}
