import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import type { AuditAction, AuditEntry } from "@switchboard/shared/contract/teams";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { Page, PageRequest } from "../paging/pages.ts";

export const AUDIT_KEPT_MS = 365 * DAY;
export const COMMAND_LINE = "The command line";

/** Notes who did something to an app or an account. `target` names no contact but by their id, since it outlasts an erasure. */
export async function audit(
  { sql, now }: Pick<Transaction, "sql" | "now">,
  where: { app_id: Id<"app"> } | { account: Id<"acct"> },
  actor: string,
  action: AuditAction,
  target: string,
): Promise<void> {
  const [app, account] =
    "app_id" in where
      ? [where.app_id, sql`(select account_id from apps where id = ${where.app_id})`]
      : [null, sql`${where.account}`];
  await sql`insert into audit_entries values (${newId("aud", now)}, ${account}, ${app}, ${actor}, ${action}, ${target}, ${iso(now)})`;
}

export async function readAudit(
  sql: Queryable,
  account: Id<"acct">,
  { after = "~", limit }: PageRequest,
): Promise<Page<AuditEntry>> {
  const found = await sql<(Omit<AuditEntry, "app" | "created_at"> & { app: string | null; created_at: Date })[]>`
    select id, app_id as app, actor, action, target, created_at from audit_entries
    where account_id = ${account} and id < ${after} order by id desc limit ${limit + 1}`;
  const data = found
    .slice(0, limit)
    .map((row) => ({ ...row, app: row.app ?? undefined, created_at: iso(row.created_at) }));
  return { data, has_more: found.length > limit };
}

export const describeSender = ({ channel, display_name }: { channel: ChannelName; display_name: string }) =>
  `${display_name} on ${CHANNEL_NAMES[channel]}`;

/** For a line, which is connected outside any request. A shared one is in no account. */
export async function auditLine(
  { sql, clock }: Runtime,
  line: Parameters<typeof describeSender>[0] & { app_id: Id<"app"> | null },
  actor: string,
  action: AuditAction,
) {
  if (line.app_id) await audit({ sql, now: clock.now() }, { app_id: line.app_id }, actor, action, describeSender(line));
}
