import type { Id } from "@switchboard/shared/contract/ids";
import type { Database } from "@switchboard/shared/postgres/database";
import { withTextIndexes } from "@switchboard/shared/postgres/planner";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { idsOf } from "../retention/hooks.ts";

/** More matches than this say little, and would make the search slow. */
const MAX_MATCHES = 2000;

/** The newest contacts whose name, address or `external_id` has words that begin like those of `q`. */
export function searchContacts(pool: Database, { app_id, livemode }: Scope, q: string): Promise<Id<"ct">[]> {
  // A number may be typed as `+1 (555) 010-0000`, or with the leading zero of its own country.
  const number = /^\+?[\d ().-]+$/.test(q) ? q.replace(/\D/g, "").replace(/^0+/, "") : "";
  return withTextIndexes(pool, async (sql) => {
    const [{ words }] = await sql<[{ words: string }]>`select search_text(${q}) as words`;
    if (!words) return [];
    const spellings = [words.split(" "), ...(number ? [[number]] : [])];
    const query = spellings.map((all) => `(${all.map((word) => `'${word}':*`).join(" & ")})`).join(" | ");
    const found = await sql<{ id: Id<"ct"> }[]>`
      select id from contacts where contact_entries(app_id, livemode, display_name, address, external_id)
        @@ (${query}::text::tsquery && search_scope(${app_id}, ${livemode})::tsquery)
      order by id desc limit ${MAX_MATCHES}`;
    return idsOf(found);
  });
}
