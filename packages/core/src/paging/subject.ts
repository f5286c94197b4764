import type { Subject } from "../retention/hooks.ts";
import { type Pass, walk } from "../retention/pass.ts";

export const paging: Subject = { tables: ["removed_ids"], retain: forgetRemovedIds };

/** Past the horizon an id is a valid cursor by its age alone. */
function forgetRemovedIds(pass: Pass): Promise<void> {
  return walk(pass, { table: "removed_ids", key: "id" }, (ids) =>
    pass.batch(
      ({ sql }) => sql`
        delete from removed_ids r where id = any(${ids}::text[])
          and (split_part(id, '_', 2) < ${pass.horizon} or (select status from apps where id = r.app_id) is null)`,
    ),
  );
}
