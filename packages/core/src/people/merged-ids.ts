import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { rememberRemoved } from "../paging/pages.ts";

/** As SQL: the id that a contact's or a conversation's id stands for now. */
export const currentId = (sql: Queryable, id: string) =>
  sql`coalesce((select into_id from merged_ids where id = ${id}), ${id})`;

export async function redirectId(sql: Queryable, { app_id, livemode }: Scope, from: Id<"ct" | "conv">, into: string) {
  await sql.batch([
    sql`update merged_ids set into_id = ${into} where into_id = ${from}`,
    sql`insert into merged_ids values (${from}, ${into}, ${app_id})`,
  ]);
  await rememberRemoved(sql, { app_id, livemode }, [from]);
}

/** Forgets the ids that stand for these, and gives them. */
export function deleteRedirects(sql: Queryable, ids: string[]) {
  return sql<{ id: string; into_id: string }[]>`
    delete from merged_ids where into_id = any(${ids}::text[]) returning id, into_id`;
}
