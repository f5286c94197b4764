import type { Person } from "@switchboard/channels/inbound";
import type { ContactRow } from "@switchboard/shared/store/conversations";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, scopeKey } from "@switchboard/shared/store/scope";
import type { Routed } from "./arrival.ts";

/**
 * Keeps a person one contact while their channel calls them by several names. Afterwards each arrival's `recipient`
 * is that of the stored contact, if there is one.
 */
export async function reconcileAliases(sql: Queryable, arrivals: Routed[]): Promise<void> {
  const settled = new Map<string, string>();
  for (const arrival of arrivals) {
    const { person } = arrival.inbound;
    if (!person.alias && !person.formerly) continue;
    const key = [scopeKey(arrival.scope), arrival.lease.channel, person.recipient, person.alias, person.formerly].join(
      "/",
    );
    const recipient = settled.get(key) ?? (await reconcile(sql, arrival));
    settled.set(key, recipient);
    if (recipient !== person.recipient) arrival.inbound = { ...arrival.inbound, person: { ...person, recipient } };
  }
}

async function reconcile(sql: Queryable, { scope, lease, inbound: { person } }: Routed): Promise<string> {
  const { recipient, alias, formerly } = person;
  const names = [recipient, alias, formerly].filter((name) => name !== undefined);
  const candidates = await sql<ContactRow[]>`
    select * from (
      select * from contacts where recipient = any(${names}::text[])
      union all select * from contacts where alias = ${alias ?? null} offset 0) found
    where ${inScope(sql, scope)} and channel = ${lease.channel} order by id desc`;
  const match = bestMatch(candidates, person);
  if (!match || match.recipient === recipient) return recipient;
  // Named by the alias alone this time: the stored name is the better one.
  if (recipient === alias) return match.recipient;
  await sql.batch([
    sql`update contacts set recipient = ${recipient} where id = ${match.id}`,
    sql`update conversations set recipient = ${recipient}, thread = ${person.thread ?? null} where contact_id = ${match.id}`,
  ]);
  return recipient;
}

function bestMatch(candidates: ContactRow[], { recipient, alias, formerly }: Person): ContactRow | undefined {
  return (
    candidates.find((contact) => contact.recipient === recipient) ??
    candidates.find((contact) => contact.recipient === formerly) ??
    // A phone number can pass to another person, whom the channel gives another user id.
    candidates.find((contact) => recipient === alias || !contact.address.user_id)
  );
}
