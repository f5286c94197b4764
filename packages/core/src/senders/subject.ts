import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Subject } from "../retention/hooks.ts";
import { deleteOld } from "../retention/pass.ts";

export const senders: Subject = {
  tables: ["senders", "feeds", "templates", "pushed_updates"],
  sealed: [{ table: "senders", column: "credentials" }],
  // A stored webhook is of use for as long as its sender may be connected again.
  retain: (pass) => deleteOld(pass, "pushed_updates", ({ sql }) => sql`created_at < ${iso(pass.cutoff)}`),
};

/** For an app whose log is about to go, so with no events. */
export async function stopSendersOf(sql: Queryable, app: Id<"app">): Promise<void> {
  await sql`update senders set status = 'banned', status_reason = 'app_deleted' where app_id = ${app} and status <> 'banned'`;
}

export async function deleteSendersOf(sql: Queryable, app: Id<"app">): Promise<void> {
  await sql`delete from feeds where sender_id = any(array(select id from senders where app_id = ${app}))`;
  await sql`delete from senders where app_id = ${app}`;
}
