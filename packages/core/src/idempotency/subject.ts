import { iso } from "@switchboard/shared/runtime/clock";
import type { Subject } from "../retention/hooks.ts";
import { deleteAll, deleteOld } from "../retention/pass.ts";

export const idempotency: Subject = {
  tables: ["idempotency_records"],
  retain: (pass) =>
    deleteOld(pass, "idempotency_records", ({ sql, now }) => sql`expires_at <= ${iso(now)} order by expires_at`),
  removeApp: (pass, app) => deleteAll(pass, "idempotency_records", "app_id", [app]),
};
