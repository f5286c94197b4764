import type { Config } from "@switchboard/shared/config/config";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { iso } from "@switchboard/shared/runtime/clock";
import { createAccount } from "@switchboard/shared/store/apps";
import type { Transaction } from "@switchboard/shared/store/transaction";

export interface UserRow {
  id: Id<"usr">;
  name: string;
  provider: "oidc" | "github" | "link";
  /** Always a verified one. */
  email: string | null;
  account_id: Id<"acct">;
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
  const { sql, now } = tx;
  const account = await createAccount(tx, person.name, person.email ?? undefined);
  const allowance = newId("alw", now);
  await sql`insert into allowances (id, tier) values (${allowance}, 'signed_in')`;
  const [row] = await sql<[UserRow]>`
    insert into users (id, name, provider, email, account_id, allowance_id, created_at)
    values (${newId("usr", now)}, ${person.name}, ${person.provider}, ${person.email}, ${account.id}, ${allowance},
      ${iso(now)})
    returning *`;
  return row;
}
