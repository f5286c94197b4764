// One person is one contact, by whichever address their channel names them.
import type { Id } from "@switchboard/shared/contract/ids";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import type { ContactRow } from "@switchboard/shared/store/conversations";
import { json, type Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { mergeContacts } from "./merge.ts";

/** How a channel names a person. `recipient` is their user id if it differs from `alias`, which is their phone. */
export interface Names {
  recipient: string;
  alias?: string;
  spellings?: string[];
  formerly?: string[];
  thread?: string;
  address: ContactRow["address"];
}

type Place = Scope & { channel: ChannelName; sender_id: Id<"snd"> };
/** `has_left`: it has given up the person's `recipient`. `awaits`: an earlier try at joining left that address on it. */
type Candidate = ContactRow & { has_left: boolean; awaits: boolean };

/** The ids of the contacts, of any app, that have one of these addresses now. */
export const contactsAt = (sql: Queryable, addresses: ReturnType<Queryable>) => sql`
  select id from contacts where recipient = any(${addresses})
  union all select id from contacts where alias = any(${addresses})
  union all select contact_id from contact_addresses where address = any(${addresses}) and not former`;

/**
 * Finds the contacts that are this person, joins them, and gives the one that is left the person's newest names.
 * Gives the names under which it is stored, which are the older ones if this is a late message from a former address.
 */
export async function reconcileNames(tx: Transaction, place: Place, names: Names): Promise<Names> {
  const { sql } = tx;
  const { recipient, alias, spellings = [], formerly = [] } = names;
  const all = [recipient, alias ?? [], spellings, formerly].flat();
  const candidates = await sql<Candidate[]>`
    select found.*, id = any(gone.ids) as has_left,
      exists (select from contact_addresses where address = ${recipient} and contact_id = id and not former) as awaits
    from (select array(select contact_id from contact_addresses where address = ${recipient} and former) as ids) gone, lateral (
      select * from contacts where id = any(gone.ids || array(${contactsAt(sql, sql`${all}::text[]`)})) offset 0) found
    where ${inScope(sql, place)} and channel = ${place.channel} order by id`;
  const same = candidates.filter((contact) => isSame(contact, names, candidates));
  await releasePhone(
    sql,
    place,
    names,
    candidates.filter((contact) => !same.includes(contact)),
  );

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
  if (isRenamed || others.length > 0) await rename(sql, oldest, same, newest);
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

/** What goes to whoever had this phone before must not reach its new holder, so it goes by their user id. */
async function releasePhone(sql: Queryable, { sender_id }: Place, { alias }: Names, others: ContactRow[]) {
  if (!alias || others.length === 0) return;
  await sql`
    update conversations set thread = null
    where contact_id = any(${others.map(({ id }) => id)}::text[]) and sender_id = ${sender_id} and thread = ${alias}`;
}

async function rename(sql: Queryable, { id, alias: oldAlias }: ContactRow, same: ContactRow[], names: Names) {
  const { recipient, alias, thread = alias ?? null, formerly, address } = names;
  const isNewPhone = formerly && alias && alias !== oldAlias;
  if (isNewPhone) await sql`delete from contact_addresses where contact_id = ${id} and not former`;
  await sql`delete from contact_addresses where contact_id = ${id} and address = ${recipient}`;
  for (const old of same.filter((contact) => contact.recipient !== recipient && contact.recipient !== alias)) {
    // A contact that has no user id goes by the number that was dialled, which still reaches them.
    await addAddresses(sql, id, [old.recipient], Boolean(old.address.user_id || isNewPhone));
  }
  const kept = { ...same[0]?.address, ...(formerly && { user_id: undefined }) };
  const given = Object.fromEntries(Object.entries(address).filter(([, value]) => value));
  await sql.batch([
    sql`
      update contacts set recipient = ${recipient}, alias = coalesce(${alias ?? null}, alias),
        address = ${json(sql, { ...kept, ...given })}
      where id = ${id}`,
    sql`update conversations set recipient = ${recipient}, thread = ${thread} where contact_id = ${id}`,
  ]);
}

async function addAddresses(sql: Queryable, contact: Id<"ct">, addresses: string[], former: boolean): Promise<void> {
  await sql`
    insert into contact_addresses select unnest(${addresses}::text[]), ${contact}, ${former}::boolean
    on conflict (address, contact_id) do update set former = excluded.former`;
}

/** Notes how the channel spells the phone that a send went to. */
export async function noteSpelling(sql: Queryable, contact: Id<"ct">, spelling: string): Promise<void> {
  await sql`
    update contacts set alias = ${spelling} where id = ${contact} and alias is null and address ->> 'user_id' is null`;
}
