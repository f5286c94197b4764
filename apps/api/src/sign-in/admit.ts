import { isEmail } from "@switchboard/shared/config/sign-in";
import { storableText } from "@switchboard/shared/contract/text";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { SignInFailure } from "./errors.ts";
import { addIdentity, createPerson, findByEmail, findByIdentity, lockPeople, type UserRow } from "./people.ts";
import type { Profile } from "./protocol.ts";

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
