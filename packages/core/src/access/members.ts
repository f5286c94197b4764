import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { type MemberRole, ROLE_RIGHTS } from "@switchboard/shared/contract/rights";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { AppRow } from "./apps.ts";
import { audit } from "./audit.ts";
import { revokeKeysHeldBy } from "./keys.ts";
import { addMember, deleteGuest, lockPeople, moveHome, type UserRow } from "./users.ts";

export const MAX_MEMBERS = 200;

export type MemberApp = AppRow & { role: MemberRole; team?: string | null };

/** A name is the person's own choice, so the audit list adds what is not. */
export const actorOf = ({ id, name, email }: UserRow) =>
  name === email ? name : `${name} (${email ?? `…${id.slice(-4)}`})`;

/** The apps of a person's teams, newest first, or just this one if it is among them. */
export function appsOf(sql: Queryable, user: UserRow, id?: string) {
  return sql<MemberApp[]>`
    select a.*, m.role, (select name from accounts where id = a.account_id and id is distinct from ${user.account_id}) as team
    from members m join apps a on a.account_id = m.account_id
    where m.user_id = ${user.id} and a.status <> 'deleted' ${id === undefined ? sql`` : sql`and a.id = ${id}`} order by a.id desc`;
}

export async function roleIn(sql: Queryable, account: Id<"acct">, user: Id<"usr">): Promise<MemberRole | undefined> {
  return (
    await sql<{ role: MemberRole }[]>`select role from members where account_id = ${account} and user_id = ${user}`
  )[0]?.role;
}

export async function readTeam(
  sql: Queryable,
  account: Id<"acct">,
): Promise<(UserRow & { role: MemberRole; joined_at: Date })[]> {
  return sql`
    select u.*, m.role, m.created_at as joined_at from members m join users u on u.id = m.user_id
    where m.account_id = ${account} order by m.created_at, u.id`;
}

/** Takes the lock under which a team changes, and gives its members. Whoever asks must still be an owner then. */
export async function lockTeam(tx: Transaction, account: Id<"acct">, by: UserRow) {
  await lockPeople(tx);
  const members = await readTeam(tx.sql, account);
  // An operator who opens an app of nobody's becomes its first owner.
  if (members.length === 0) await addMember(tx, account, by.id, "owner");
  else if (!members.some(({ id, role }) => id === by.id && role === "owner")) throw errors.roleTooLow();
  return members;
}

/** Gives a member another role, or with none removes them. */
export async function changeMember(
  tx: Transaction,
  account: Id<"acct">,
  by: UserRow,
  id: string,
  role: MemberRole | undefined,
): Promise<UserRow> {
  const { sql } = tx;
  const members = await lockTeam(tx, account, by);
  const member = members.find((it) => it.id === id);
  if (!member) throw errors.notFound("member");
  if (member.role === role) return member;
  if (!members.some((it) => it.role === "owner" && it !== member))
    throw errors.invalid("role", "must stay owner while the team has no other", "Make someone else an owner first.");

  await audit(
    tx,
    { account },
    actorOf(by),
    role ? "member.changed" : "member.removed",
    `${actorOf(member)}, ${member.role}${role ? ` to ${role}` : ""}`,
  );
  await sql`delete from member_invites where account_id = ${account} and (made_by = ${id} or user_id = ${id})`;
  if (!role || !ROLE_RIGHTS[role].includes("manage")) await revokeKeysHeldBy(tx, actorOf(by), account, member.id);
  if (role) await sql`update members set role = ${role} where account_id = ${account} and user_id = ${id}`;
  else await sql`delete from members where account_id = ${account} and user_id = ${id}`;
  if (member.account_id === account) await moveHome(tx, member);
  else if (!role && member.account_id === null) await deleteGuest(tx, member);
  return member;
}
