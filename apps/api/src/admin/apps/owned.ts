import { type AppRow, findApp, findOwnerlessApps } from "@switchboard/core/access/apps";
import { errors } from "@switchboard/shared/contract/errors";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Caller, callerFor } from "../../auth/keys.ts";
import type { User } from "../session.ts";

/** Another person's app does not exist, even for an operator, who may open only those that belong to nobody. */
export async function ownedApp(runtime: Runtime, user: User, id: string): Promise<AppRow> {
  const app = await findApp(runtime.sql, id);
  if (app?.account_id === user.account_id) return app;
  const [ownerless] = app && user.is_operator ? await findOwnerlessApps(runtime, id) : [];
  if (!ownerless) throw errors.notFound("app");
  return ownerless;
}

interface ModePath {
  app: string;
  mode: string;
}

/** One mode of a person's app, even a suspended one. */
export async function ownedMode(runtime: Runtime, user: User, path: ModePath) {
  if (path.mode !== "test" && path.mode !== "live") throw errors.notFound("mode");
  const app = await ownedApp(runtime, user, path.app);
  return { app, scope: { app_id: app.id, livemode: path.mode === "live" } };
}

/** A person in one mode of their app has the rights of that mode's key. */
export async function actAs(runtime: Runtime, user: User, path: ModePath): Promise<Omit<Caller, "pass">> {
  const { app, scope } = await ownedMode(runtime, user, path);
  return callerFor(scope, app);
}
