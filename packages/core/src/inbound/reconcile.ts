// One person is one contact, by whichever address their channel names them.

import type { Id } from "@switchboard/shared/contract/ids";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import { inScope, type Scope, scopeKey } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { readdressConversations, releasePhone } from "../conversations/readdress.ts";
import { addAddresses, type ContactRow, type Names, renameContact } from "../people/contacts.ts";
import { idsOf } from "../retention/hooks.ts";
import type { Routed } from "./arrival.ts";
import { mergeContacts } from "./merge-contacts.ts";
import { addressOf } from "./stored-chats.ts";

type Place = Scope & { channel: ChannelName; sender_id: Id<"snd"> };
/** `has_left`: it has given up the person's `recipient`. `awaits`: an earlier try at joining left that address on it. */
type Candidate = ContactRow & { has_left: boolean; awaits: boolean };

/**
 * Finds the contacts that are this person, merges them, and gives the remaining one the person's newest addresses.
 * Gives the names under which it is stored, which are the older ones if this is a late message from a former address.
 */
export async function reconcileNames(tx: Transaction, place: Place, names: Names): Promise<Names> {
  const { sql } = tx;
  const { recipient, alias, spellings = [], formerly = [] } = names;
  const all = [recipient, alias ?? [], spellings, formerly].flat();
  const candidates = await sql<Candidate[]>`
    with gone as (select contact_id as id from contact_addresses where address = ${recipient} and former)
    select *, id in (table gone) as has_left,
      exists (select from contact_addresses where address = ${recipient} and contact_id = id and not former) as awaits
    from contacts where id = any(array(table gone union all select id from contacts_at(${all}::text[])))
      and as_filter(${inScope(sql, place)} and channel = ${place.channel}) order by id`;
  const same = candidates.filter((contact) => isSame(contact, names, candidates));
  const strangers = candidates.filter((contact) => !same.includes(contact));
  if (alias) await releasePhone(sql, place.sender_id, alias, idsOf(strangers));

  const [oldest, ...others] = same;
  if (!oldest) return names;
  const current = same.find(({ has_left }) => has_left) ?? same.find((contact) => contact.recipient === recipient);
  for (const other of others) {
    if (await mergeContacts(tx, oldest, other)) continue;
    // They are joined when the person next writes, so both must be found then.
    await addAddresses(sql, oldest.id, [recipient], false);
    return namesOf(current ?? other);
  }

  const withUserId = same.findLast(({ address }) => address.user_id);
  // A phone alone says less than a user id, unless the person has just changed both.
  const known = formerly.length > 0 ? undefined : current?.has_left ? current : recipient === alias && withUserId;
  const newest = known ? namesOf(known) : names;
  const isRenamed = oldest.recipient !== newest.recipient || (newest.alias ?? oldest.alias) !== oldest.alias;
  if (isRenamed || others.length > 0) {
    await renameContact(sql, oldest, same, newest);
    await readdressConversations(sql, oldest.id, newest);
  }
  return newest;
}

function isSame(contact: Candidate, { recipient, alias, formerly = [] }: Names, candidates: Candidate[]): boolean {
  const { user_id } = contact.address;
  if (!user_id || contact.has_left || contact.awaits || [recipient, ...formerly].includes(contact.recipient))
    return true;
  // A phone can pass to another person, whom the channel gives another user id. Its newest holder has it.
  const isByPhone = recipient === alias && formerly.every((it) => it.startsWith("+"));
  return isByPhone && contact === candidates.findLast(({ address }) => address.user_id);
}

const namesOf = ({ recipient, alias, address }: ContactRow): Names => ({
  recipient,
  alias: alias ?? undefined,
  address,
});

/** The arrivals whose people may be stored under other names than they come with. Hardly any are, and one read tells. */
export async function findRenamed(tx: Transaction, arrivals: Routed[]): Promise<Routed[]> {
  const people = arrivals.flatMap((arrival, index) => {
    const { hasAliases, recipient, alias, spellings = [], formerly } = arrival.inbound.person;
    if (!hasAliases) return [];
    const names = [recipient, alias ?? [], spellings].flat();
    return Object.assign(addressOf(arrival, arrival.inbound.person), { index, alias, names, formerly });
  });
  const found = people.length > 0 ? await tx.read<number[]>("find_renamed", people) : [];
  return found.map((index) => arrivals[index] as Routed);
}

/** Gives each arrival the names under which its person is stored, if they are. */
export async function reconcileAliases(tx: Transaction, arrivals: Routed[]): Promise<void> {
  const settled = new Map<string, Names>();
  async function reconcile(arrival: Routed) {
    const { scope, lease, inbound } = arrival;
    const { person } = inbound;
    const key = [scopeKey(scope), lease.sender_id, person.recipient, person.alias, person.formerly].join("/");
    const names = settled.get(key) ?? (await reconcileNames(tx, addressOf(arrival, person), person));
    settled.set(key, names);
    const { recipient, alias, address, thread } = names;
    if (recipient === person.recipient) return;
    const { displayName, isGroup } = person;
    arrival.inbound = { ...inbound, person: { recipient, alias, address, thread, displayName, isGroup } };
  }
  const named = arrivals.filter(({ inbound }) => inbound.person.hasAliases);
  // Changes of address come first, so that the messages around one find the same contact.
  const changes = named.filter(({ inbound }) => inbound.person.formerly);
  for (const change of changes) await reconcile(change);
  // Renaming a contact can concern other arrivals, so those that are left are looked at again.
  for (let left = named.filter((it) => !changes.includes(it)); left.length > 0; ) {
    const renamed = await findRenamed(tx, left);
    for (const arrival of renamed) await reconcile(arrival);
    left = renamed.length > 0 ? left.filter((it) => !renamed.includes(it)) : [];
  }
  // A person who is new to us may have changed their address since their first message in this batch.
  for (const { scope, inbound: change } of changes) {
    for (const arrival of named) {
      const { recipient, displayName } = arrival.inbound.person;
      if (scopeKey(arrival.scope) !== scopeKey(scope) || !change.person.formerly?.includes(recipient)) continue;
      arrival.inbound = { ...arrival.inbound, person: { ...change.person, displayName } };
    }
  }
}
