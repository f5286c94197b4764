import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import type { Retry } from "../lanes/set-aside.ts";

/** Which app a person has joined on a shared sandbox sender. */
export interface Membership {
  sender_id: Id<"snd">;
  recipient: string;
  app_id: Id<"app">;
}

export async function saveMemberships(sql: Queryable, memberships: Membership[]): Promise<void> {
  if (memberships.length === 0) return;
  await sql`
    insert into memberships select * from json_populate_recordset(null::memberships, ${rows(sql, memberships)})
    on conflict (recipient, sender_id) do update set app_id = excluded.app_id`;
}

export async function deleteMembershipsOf(sql: Queryable, app: Id<"app">): Promise<void> {
  await sql`delete from memberships where app_id = ${app}`;
}

/** Whether any of these people has moved to another app since an update was set aside. That app must not get it. */
export async function hasJoinedAnotherApp(sql: Queryable, { sender_id, app_id }: Retry, recipients: string[]) {
  const moved = await sql`
    select from memberships m where sender_id = ${sender_id} and recipient = any(${recipients}::text[])
      and case when ${app_id}::text is not null then m.app_id <> ${app_id}
        else exists (
          select from conversations c
          where c.sender_id = m.sender_id and c.recipient = m.recipient and c.app_id <> m.app_id) end`;
  return moved.count > 0;
}
