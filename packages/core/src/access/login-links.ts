import { MINUTE } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest, newSecret } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { signInErrors } from "./errors.ts";
import { addIdentity, createPerson, findByEmail, findByIdentity, lockPeople, type UserRow } from "./users.ts";

export const LINK_MINUTES = 15;

/** Whom a link without an address signs in: the same person every time. */
const OWN_OPERATOR = { issuer: "switchboard", subject: "operator", verified: true };

interface Link {
  email: string | null;
  operator: boolean;
}

/** The token is in the fragment, which reaches no proxy's log, and a preview of the page does not use it up. */
export async function createLoginLink({ sql, clock, config }: Runtime, { email, operator }: Link) {
  const token = newSecret("flk_");
  const expires_at = iso(clock.now() + LINK_MINUTES * MINUTE);
  await sql`
    insert into login_links (hash, email, operator, expires_at)
    values (${digest(token)}, ${email}, ${operator}, ${expires_at})`;
  return { url: `${config.baseUrl}/admin/login#token=${token}`, expires_at };
}

/** An operator's link for as long as nobody has signed in. It replaces that of the last start. */
export async function createFirstLink(runtime: Runtime): Promise<string | undefined> {
  const [somebody] = await runtime.sql`select 1 from users limit 1`;
  if (somebody) return undefined;
  await runtime.sql`delete from login_links where email is null`;
  return (await createLoginLink(runtime, { email: null, operator: true })).url;
}

/** Undoes what an operator's link gave, or would give. */
export async function demote(tx: Transaction, email: string): Promise<void> {
  await lockPeople(tx);
  await tx.sql`delete from login_links where email = ${email} and operator`;
  await tx.sql`update users set made_operator = false where email = ${email}`;
}

export async function previewLink({ sql, clock }: Runtime, token: string): Promise<Link> {
  const [link] = await sql<Link[]>`
    select email, operator from login_links where hash = ${digest(token)} and expires_at > ${iso(clock.now())}`;
  if (!link) throw signInErrors.linkInvalid();
  return link;
}

/** Whoever made the link vouches for its address, so SIGNUP has no say. */
export async function redeemLink(tx: Transaction, token: string): Promise<UserRow> {
  await lockPeople(tx);
  const [link] = await tx.sql<Link[]>`
    delete from login_links where hash = ${digest(token)} and expires_at > ${iso(tx.now)} returning email, operator`;
  if (!link) throw signInErrors.linkInvalid();
  const { id } = await (link.email ? personAt(tx, link.email) : ownOperator(tx));
  const [user] = await tx.sql<[UserRow]>`
    update users set provider = 'link', made_operator = made_operator or ${link.operator} where id = ${id} returning *`;
  return user;
}

async function personAt(tx: Transaction, email: string): Promise<UserRow> {
  return (await findByEmail(tx, email)) ?? createPerson(tx, { name: email, provider: "link", email });
}

async function ownOperator(tx: Transaction): Promise<UserRow> {
  const known = await findByIdentity(tx, OWN_OPERATOR);
  return (
    known ?? addIdentity(tx, await createPerson(tx, { name: "Operator", provider: "link", email: null }), OWN_OPERATOR)
  );
}
