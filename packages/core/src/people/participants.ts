import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { type PageRequest, readPage } from "../paging/pages.ts";
import type { ContactRow } from "./contacts.ts";

// Who is known to be in a group. Its threads share the list.

export interface Participant {
  group_id: Id<"ct">;
  contact_id: Id<"ct">;
}

export function addParticipants(sql: Queryable, participants: Participant[]) {
  if (participants.length === 0) return undefined;
  return sql`
    insert into participants select * from json_populate_recordset(null::participants, ${rows(sql, participants)})
    order by 1, 2 on conflict do nothing`;
}

export const removeParticipants = (sql: Queryable, group: Id<"ct">, contacts: Id<"ct">[]) =>
  sql`delete from participants where group_id = ${group} and contact_id = any(${contacts}::text[])`;

export const keepOnlyParticipants = (sql: Queryable, group: Id<"ct">, contacts: Id<"ct">[]) =>
  sql`delete from participants where group_id = ${group} and contact_id <> all(${contacts}::text[])`;

/** A direct chat has its one contact. */
export function readParticipantPage(
  sql: Queryable,
  chat: Scope & { contact_id: Id<"ct">; kind?: "group" | null },
  query: PageRequest,
) {
  const filter = chat.kind
    ? sql`and id = any(array(select contact_id from participants where group_id = ${chat.contact_id}))`
    : sql`and id = ${chat.contact_id}`;
  return readPage<ContactRow>(sql, { table: "contacts", prefix: "ct", scope: chat, filter }, query);
}

export type Member = ContactRow & { groups: Id<"ct">[] };

/** Contacts with the groups that they are in. Of any app: the caller checks whose they are. */
export async function readMembers(sql: Queryable, ids: string[]): Promise<Member[]> {
  if (ids.length === 0) return [];
  return sql<Member[]>`
    select *, array(select group_id from participants where contact_id = t.id) as groups
    from contacts t where id = any(${ids}::text[])`;
}
