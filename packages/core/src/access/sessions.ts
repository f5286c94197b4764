import type { Id } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { UserRow } from "./users.ts";

export const SESSION_MS = 14 * DAY;

export async function replaceSession(
  { sql, now }: Transaction,
  old: string | undefined,
  token: string,
  user: Id<"usr">,
) {
  if (old) await sql`delete from sessions where hash = ${digest(old)}`;
  await sql`insert into sessions (hash, user_id, expires_at) values (${digest(token)}, ${user}, ${iso(now + SESSION_MS)})`;
}

export async function userOfSession(sql: Queryable, token: string, now: number): Promise<UserRow | undefined> {
  const [row] = await sql<UserRow[]>`
    select u.* from sessions s join users u on u.id = s.user_id where s.hash = ${digest(token)} and s.expires_at > ${iso(now)}`;
  return row;
}

export async function deleteSession(sql: Queryable, token: string): Promise<void> {
  await sql`delete from sessions where hash = ${digest(token)}`;
}

export async function signEveryoneOut(sql: Queryable): Promise<void> {
  await sql`delete from sessions`;
  await sql`delete from login_links`;
  await sql`delete from member_invites`;
}
