import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import type { MemberRole } from "@switchboard/shared/contract/rights";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest, newSecret } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { audit } from "./audit.ts";
import { signInErrors } from "./errors.ts";
import { actorOf, lockTeam, MAX_MEMBERS, roleIn } from "./members.ts";
import { addMember, createGuest, findUserById, lockPeople, type UserRow } from "./users.ts";

const INVITE_MS = 7 * DAY;

interface InviteRow {
  id: Id<"minv">;
  account_id: Id<"acct">;
  role: MemberRole;
  user_id: Id<"usr"> | null;
  expires_at: Date;
}

/** A one-use link for a new member with this role, or one that signs a guest in again. Its token is in the fragment, as a login link's is. */
export async function inviteMember(
  tx: Transaction,
  account: Id<"acct">,
  by: UserRow,
  wanted: { role: MemberRole } | { guest: string },
) {
  const { sql, now, runtime } = tx;
  const members = await lockTeam(tx, account, by);
  // Anyone else may belong to other teams too, which this owner must not enter in their name.
  const guest =
    "guest" in wanted ? members.find(({ id, account_id }) => id === wanted.guest && account_id === null) : undefined;
  const role = "role" in wanted ? wanted.role : guest?.role;
  if (!role) throw errors.notFound("member who signed in by an invitation");
  if (!guest && members.length + (await readInvites(sql, account, now)).length >= MAX_MEMBERS) {
    throw errors.invalid(
      "body",
      `asks for more than the ${MAX_MEMBERS} members and invitations that a team may have`,
      "Remove one first.",
    );
  }
  const [token, expires_at] = [newSecret("fmi_"), iso(now + INVITE_MS)];
  if (guest) await sql`delete from member_invites where user_id = ${guest.id}`;
  await sql`insert into member_invites values (${newId("minv", now)}, ${digest(token)}, ${account}, ${role}, ${guest?.id ?? null}, ${by.id}, ${expires_at})`;
  await audit(
    tx,
    { account },
    actorOf(by),
    guest ? "member.link_made" : "member.invited",
    guest ? actorOf(guest) : role,
  );
  return { url: `${runtime.config.baseUrl}/admin/join#token=${token}`, expires_at };
}

export const readInvites = (sql: Queryable, account: Id<"acct">, now: number) => sql<InviteRow[]>`
  select * from member_invites where account_id = ${account} and user_id is null and expires_at > ${iso(now)} order by id`;

export async function withdrawInvite(tx: Transaction, account: Id<"acct">, by: UserRow, id: string): Promise<void> {
  const [invite] = await tx.sql<InviteRow[]>`
    delete from member_invites where id = ${id} and account_id = ${account} returning *`;
  if (!invite) throw errors.notFound("invitation");
  await audit(tx, { account }, actorOf(by), "member.uninvited", invite.role);
}

export async function findInvite(sql: Queryable, token: string, now: number) {
  const [invite] = await sql<(InviteRow & { team: string; member: string | null })[]>`
    select *, (select name from accounts where id = i.account_id) as team, (select name from users where id = i.user_id) as member
    from member_invites i where hash = ${digest(token)} and expires_at > ${iso(now)}`;
  if (!invite) throw signInErrors.inviteInvalid();
  return invite;
}

/** Uses up an invitation, and gives who is signed in after it. Whoever is not signed in yet becomes a guest with this name. */
export async function acceptInvite(
  tx: Transaction,
  token: string,
  signedIn: UserRow | undefined,
  name: string | undefined,
): Promise<UserRow> {
  const { sql } = tx;
  await lockPeople(tx);
  const { id, account_id: account, role, user_id } = await findInvite(sql, token, tx.now);
  await sql`delete from member_invites where id = ${id}`;
  const returning = user_id && (await findUserById(sql, user_id));
  if (returning) return returning;
  if (signedIn && (await roleIn(sql, account, signedIn.id))) throw signInErrors.alreadyMember();
  if (signedIn?.account_id === null) throw signInErrors.guestOnly();
  if (!signedIn && !name) throw errors.invalid("name", "is required");
  const user = signedIn ?? (await createGuest(tx, name ?? ""));
  await addMember(tx, account, user.id, role);
  await audit(tx, { account }, actorOf(user), "member.joined", role);
  return user;
}
