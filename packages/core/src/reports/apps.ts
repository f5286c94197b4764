import type { Queryable } from "@switchboard/shared/postgres/database";
import type { AppRow } from "../access/apps.ts";
import { anyCase } from "./any-case.ts";

export type OwnedApp = AppRow & { owner_name: string | null; owner_email: string | null };

/** An owner whom `apps create --owner` named may not have signed in yet. */
function appsWithOwners(sql: Queryable) {
  return sql`(
    select a.*, coalesce(u.name, c.owner_email) as owner_name, coalesce(u.email, c.owner_email) as owner_email
    from apps a left join accounts c on c.id = a.account_id 
    left join lateral (
      select name, email from members m join users u on u.id = m.user_id
      where m.account_id = a.account_id and role = 'owner' order by m.created_at limit 1) u on true
    where a.status <> 'deleted') apps`;
}

/** Every app, for the operator, newest first. `q` is an id, or part of a name or of the owner's. */
export function searchApps(sql: Queryable, { q, after, limit }: { q?: string; after?: string; limit: number }) {
  return sql<OwnedApp[]>`
    select * from ${appsWithOwners(sql)} where ${after ? sql`id < ${after}` : sql`true`}
      ${q ? sql`and (id = ${q} or concat_ws(' ', name, owner_name, owner_email) ~ ${anyCase(q)})` : sql``}
    order by id desc limit ${limit}`;
}

export async function findOwnedApp(sql: Queryable, id: string): Promise<OwnedApp | undefined> {
  return (await sql<OwnedApp[]>`select * from ${appsWithOwners(sql)} where id = ${id}`)[0];
}
