import type { Id } from "../contract/ids.ts";
import type { Queryable } from "./database.ts";

/** One app in one mode: the owner of a log, and the bound of every query on a customer's data. */
export interface Scope {
  app_id: Id<"app">;
  livemode: boolean;
}

export const scopeKey = (scope: Scope) => `${scope.app_id}/${scope.livemode ? "live" : "test"}`;

export const scopeOf = ({ app_id, livemode }: Scope): Scope => ({ app_id, livemode });

export function inScope(sql: Queryable, scope: Scope) {
  return sql`app_id = ${scope.app_id} and livemode = ${scope.livemode}`;
}
