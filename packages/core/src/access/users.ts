import type { Config } from "@switchboard/shared/config/config";
import { isEmail } from "@switchboard/shared/config/sign-in";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { MemberRole } from "@switchboard/shared/contract/rights";
import { storableText } from "@switchboard/shared/contract/text";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { createAllowance } from "./allowances.ts";
import { createAccount, type Owner } from "./apps.ts";
import { SignInFailure, signInErrors } from "./errors.ts";

export interface UserRow {
  id: Id<"usr">;
  name: string;
  provider: "oidc" | "github" | "link";
  /** Always a verified one. */
  email: string | null;
  /** The account that they own and that their new apps join. A guest, who came in by an invitation, has none. */
  account_id: Id<"acct"> | null;
  /** The one `signed_in` allowance that all of this person's apps share. */
  allowance_id: Id<"alw">;
  made_operator: boolean;
}

export type User = UserRow & { is_operator: boolean };

export function toUser({ adminEmails }: Config, row: UserRow): User {
  return { ...row, is_operator: row.made_operator || (row.email !== null && adminEmails.includes(row.email)) };
}

export interface Identity {
  issuer: string;
  subject: string;
  verified: boolean;
}

/** Sign-ins are few, so they take turns: two at once must not make one person twice. */
export async function lockPeople({ sql }: Transaction): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext('switchboard people'))`;
}

export async function findByEmail({ sql }: Transaction, email: string): Promise<UserRow | undefined> {
  const [row] = await sql<UserRow[]>`select * from users where email = ${email}`;
  return row;
}

export async function findByIdentity({ sql }: Transaction, identity: Identity): Promise<UserRow | undefined> {
  const [row] = await sql<UserRow[]>`
    select u.* from identities i join users u on u.id = i.user_id
    where i.issuer = ${identity.issuer} and i.subject = ${identity.subject} and i.verified = ${identity.verified}`;
  return row;
}

export async function addIdentity({ sql }: Transaction, user: UserRow, identity: Identity): Promise<UserRow> {
  await sql`
    insert into identities (issuer, subject, verified, user_id)
    values (${identity.issuer}, ${identity.subject}, ${identity.verified}, ${user.id})`;
  return user;
}

/** With an address, the person joins the account that `apps create --owner` made for it. */
export async function createPerson(tx: Transaction, person: Pick<UserRow, "name" | "provider" | "email">) {
  const account = await createAccount(tx, person.name, person.email ?? undefined);
  const row = await insertUser(tx, person, account.id);
  await addMember(tx, account.id, row.id, "owner");
  return row;
}

export const createGuest = (tx: Transaction, name: string) =>
  insertUser(tx, { name, provider: "link", email: null }, null);

export async function deleteGuest({ sql }: Transaction, { id, allowance_id }: UserRow): Promise<void> {
  await sql`delete from users where id = ${id}`;
  await sql`delete from allowances where id = ${allowance_id} and not exists (select from apps where allowance_id = ${allowance_id})`;
}

export async function addMember(
  { sql, now }: Transaction,
  account: Id<"acct">,
  user: Id<"usr">,
  role: MemberRole,
): Promise<void> {
  await sql`insert into members values (${account}, ${user}, ${role}, ${iso(now)})`;
}

/** Gives a person a new account, when they no longer own the one that they founded. */
export async function moveHome(tx: Transaction, { id, name, email, account_id }: UserRow): Promise<void> {
  await tx.sql`update accounts set owner_email = null where id = ${account_id}`;
  const account = await createAccount(tx, name, email ?? undefined);
  await tx.sql`update users set account_id = ${account.id} where id = ${id}`;
  await addMember(tx, account.id, id, "owner");
}

/** A person as the owner of what they make or claim. */
export function asOwner({ account_id, allowance_id }: UserRow): Owner {
  if (!account_id) throw signInErrors.guestOnly();
  return { account_id, allowance_id };
}

async function insertUser(
  tx: Transaction,
  person: Pick<UserRow, "name" | "provider" | "email">,
  account: Id<"acct"> | null,
) {
  const { sql, now } = tx;
  const allowance = await createAllowance(tx, "signed_in");
  const [row] = await sql<[UserRow]>`
    insert into users (id, name, provider, email, account_id, allowance_id, created_at)
    values (${newId("usr", now)}, ${person.name}, ${person.provider}, ${person.email}, ${account}, ${allowance},
      ${iso(now)})
    returning *`;
  return row;
}

/** Finds or makes the person whom a provider vouches for, if they may come in. */
export async function admitProfile(tx: Transaction, provider: UserRow["provider"], profile: Profile): Promise<UserRow> {
  const email = verifiedEmail(profile);
  if (!email && !tx.runtime.config.signup.open) throw new SignInFailure("email_unverified");
  const identity = { issuer: profile.issuer, subject: profile.subject, verified: email !== null };
  const name = [...storableText(profile.name ?? "").trim()].slice(0, 80).join("");

  await lockPeople(tx);
  let user = await findByIdentity(tx, identity);
  if (!user) {
    const known = email ? await findByEmail(tx, email) : undefined;
    if (known) await refuseSecondSubject(tx, known, profile.issuer);
    else if (email && !(await maySignUp(tx, email))) throw new SignInFailure("signup_closed");
    const person = known ?? (await createPerson(tx, { name: name || email || "Unnamed", provider, email }));
    user = await addIdentity(tx, person, identity);
  }
  const [updated] = await tx.sql<[UserRow]>`
    update users set provider = ${provider}, name = ${name || user.name} where id = ${user.id} returning *`;
  return updated;
}

/** Only A to Z are folded: in lower case the Kelvin sign is a k, which would make one address another. */
function verifiedEmail({ email, verified }: Profile): string | null {
  return verified && email && isEmail(email) ? email.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : null;
}

/** An address that the operator has named is as good as invited. */
async function maySignUp({ sql, runtime }: Transaction, email: string): Promise<boolean> {
  const { signup, adminEmails } = runtime.config;
  if (signup.open || adminEmails.includes(email) || signup.domains.includes(email.split("@")[1] ?? "")) return true;
  return (await sql`select from accounts where owner_email = ${email}`).length > 0;
}

/** The provider has given this address to someone new, who must not inherit its last holder's apps. */
async function refuseSecondSubject({ sql }: Transaction, user: UserRow, issuer: string): Promise<void> {
  const earlier = await sql`select from identities where user_id = ${user.id} and issuer = ${issuer}`;
  if (earlier.length > 0) throw new SignInFailure("email_taken");
}

/** What a provider says of a person. */
export interface Profile {
  issuer: string;
  subject: string;
  name?: string;
  email?: string;
  verified: boolean;
}

export async function findUserById(sql: Queryable, id: string): Promise<UserRow | undefined> {
  return (await sql<UserRow[]>`select * from users where id = ${id}`)[0];
}
