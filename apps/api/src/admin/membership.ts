import { type AppRow, findOwnerlessApps } from "@switchboard/core/access/apps";
import { appsOf, type MemberApp } from "@switchboard/core/access/members";
import type { User } from "@switchboard/core/access/users";
import type { AppSummary } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { ROLE_RIGHTS } from "@switchboard/shared/contract/rights";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Caller, callerFor } from "../auth/keys.ts";

/** The app of another team does not exist, even for an operator, who may open only those that belong to nobody. */
export async function openApp(
  runtime: Runtime,
  user: User,
  id: string,
): Promise<MemberApp & Pick<AppSummary, "ownerless">> {
  const [app] = await appsOf(runtime.sql, user, id);
  if (app) return app;
  const [ownerless] = user.is_operator ? await findOwnerlessApps(runtime, id) : [];
  if (!ownerless) throw errors.notFound("app");
  return { ...ownerless, role: "owner" };
}

export function scopeAt(app: AppRow, mode: string | undefined): Scope {
  if (mode !== "test" && mode !== "live") throw errors.notFound("mode");
  return { app_id: app.id, livemode: mode === "live" };
}

/** A person in one mode of an app is a caller with the rights of their role. */
export async function actAs(
  runtime: Runtime,
  user: User,
  path: { app: string; mode: string },
): Promise<Omit<Caller, "pass">> {
  const app = await openApp(runtime, user, path.app);
  return { ...callerFor(scopeAt(app, path.mode), app, ROLE_RIGHTS[app.role]), person: user };
}
