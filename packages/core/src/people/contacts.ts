import type { Channels } from "@switchboard/channels/channels";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ChannelName, Contact } from "@switchboard/shared/contract/resources";
import { json, type Queryable, rows } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type PageRequest, readPage } from "../paging/pages.ts";
import { currentId, redirectId } from "./merged-ids.ts";

export interface ContactRow extends Scope {
  id: Id<"ct">;
  channel: ChannelName;
  /** The channel's own name for this person, which sends are addressed to. */
  recipient: string;
  /** Another address that finds them. */
  alias?: string | null;
  display_name?: string | null;
  address: Contact["address"];
  external_id?: string | null;
  metadata?: Record<string, string> | null;
  /** Null for a person. */
  kind?: "group" | null;
  is_bot?: boolean | null;
  created_at: Date;
}

export function toContact(row: ContactRow): Contact {
  return {
    id: row.id,
    kind: row.kind ?? "person",
    is_bot: row.is_bot || undefined,
    channel: row.channel,
    display_name: row.display_name ?? undefined,
    address: row.address,
    external_id: row.external_id ?? undefined,
    metadata: row.metadata ?? undefined,
    livemode: row.livemode,
    created_at: iso(row.created_at),
  };
}

export function insertContacts(tx: Transaction, contacts: ContactRow[]): void {
  if (contacts.length > 0) tx.write("insert_contacts", contacts);
}

/** How a channel names a person. `recipient` is their user id if it differs from `alias`, which is their phone. */
export interface Names {
  recipient: string;
  alias?: string;
  spellings?: string[];
  formerly?: string[];
  thread?: string;
  address: ContactRow["address"];
}

export async function addAddresses(
  sql: Queryable,
  contact: Id<"ct">,
  addresses: string[],
  former: boolean,
): Promise<void> {
  await sql`
    insert into contact_addresses select unnest(${addresses}::text[]), ${contact}, ${former}::boolean
    on conflict (address, contact_id) do update set former = excluded.former`;
}

/** Notes how the channel spells the phone that a send went to. */
export const noteSpelling = (sql: Queryable, contact: Id<"ct">, spelling: string) =>
  sql`update contacts set alias = ${spelling} where id = ${contact} and alias is null and address ->> 'user_id' is null`;

export function updateContacts({ sql }: Transaction, contacts: ContactRow[]) {
  if (contacts.length === 0) return undefined;
  return sql`
    update contacts t set display_name = n.display_name, alias = n.alias, address = n.address
    from json_to_recordset(${rows(sql, contacts)}) n(id text, display_name text, alias text, address json)
    where t.id = n.id`;
}

export async function getContact(sql: Queryable, scope: Scope, id: string): Promise<ContactRow> {
  const [contact] = await sql<ContactRow[]>`
    select * from contacts where id = ${currentId(sql, id)} and ${inScope(sql, scope)}`;
  if (!contact) throw errors.notFound("contact");
  return contact;
}

/** What is not given stays. A null `external_id` is removed. */
export async function changeContact(
  sql: Queryable,
  { id }: ContactRow,
  { external_id, metadata }: Pick<ContactRow, "external_id" | "metadata">,
): Promise<ContactRow> {
  const [contact] = await sql<ContactRow[]>`
    update contacts set external_id = ${external_id === undefined ? sql`external_id` : external_id},
      metadata = coalesce(${json(sql, metadata ?? undefined)}, metadata)
    where id = ${id} returning *`;
  if (!contact) throw errors.notFound("contact");
  return contact;
}

/** An address finds whomever a send to it would reach, however it is spelled. */
function withAddress(sql: Queryable, channels: Channels, address: string) {
  // Unescaped in a query, a "+" reads as a space: before a country code, or inside an email address.
  const meant = [address, address.replace(/^([^\d+@]*)(?=\d)/, "$1+"), address.replaceAll(" ", "+")];
  const recipients = channels.names.flatMap((name) =>
    meant
      .map((it) => channels.get(name).readAddress(it))
      .flatMap((read) => ("problem" in read ? [] : [read.recipient, ...(read.spellings ?? [])])),
  );
  // A short code is no address to write to, but it can have written.
  const all = [...new Set([address, address.toLowerCase(), ...recipients])];
  const username = address.toLowerCase().replace(/^@/, "");
  const byUsername = /\p{L}/u.test(address) ? sql`or lower(address ->> 'username') = ${username}` : sql``;
  return sql`and (id = any(array(select id from contacts_at(${all}::text[]))) ${byUsername})`;
}

type ContactFilter = PageRequest & { address?: string; external_id?: string };

export function readContactPage(sql: Queryable, channels: Channels, scope: Scope, query: ContactFilter) {
  const filter = sql`
    ${query.address ? withAddress(sql, channels, query.address.trim()) : sql``}
    ${query.external_id ? sql`and external_id = ${query.external_id}` : sql``}`;
  return readPage<ContactRow>(sql, { table: "contacts", prefix: "ct", scope, filter }, query);
}

/** Gives a contact its newest names. `same` are the contacts that turned out to be this person, the oldest first. */
export async function renameContact(
  sql: Queryable,
  { id, alias: oldAlias }: ContactRow,
  same: ContactRow[],
  names: Names,
) {
  const { recipient, alias, formerly, address } = names;
  const isNewPhone = formerly && alias && alias !== oldAlias;
  if (isNewPhone) await sql`delete from contact_addresses where contact_id = ${id} and not former`;
  await sql`delete from contact_addresses where contact_id = ${id} and address = ${recipient}`;
  for (const old of same.filter((contact) => contact.recipient !== recipient && contact.recipient !== alias)) {
    // A contact that has no user id goes by the number that was dialled, which still reaches them.
    await addAddresses(sql, id, [old.recipient], Boolean(old.address.user_id || old.kind || isNewPhone));
  }
  const kept = { ...same[0]?.address, ...(formerly && { user_id: undefined }) };
  const given = Object.fromEntries(Object.entries(address).filter(([, value]) => value));
  await sql`
    update contacts set recipient = ${recipient}, alias = coalesce(${alias ?? null}, alias),
      address = ${json(sql, { ...kept, ...given })}
    where id = ${id}`;
}

/** Moves what `other` knows of the person to `kept`, and deletes it. Its id keeps working. */
export async function absorbContact(sql: Queryable, kept: ContactRow, other: ContactRow): Promise<void> {
  await sql.batch([
    sql`update invites set contact_id = ${kept.id} where contact_id = ${other.id}`,
    sql`insert into participants select ${kept.id}, contact_id from participants where group_id = ${other.id} on conflict do nothing`,
    sql`
      insert into contact_addresses select address, ${kept.id}, former from contact_addresses where contact_id = ${other.id}
      on conflict do nothing`,
    sql`
      update contacts set external_id = coalesce(external_id, ${other.external_id ?? null}),
        metadata = coalesce(metadata, ${json(sql, other.metadata ?? undefined)}),
        display_name = coalesce(${other.display_name ?? null}, display_name)
      where id = ${kept.id}`,
    sql`delete from contacts where id = ${other.id}`,
  ]);
  await redirectId(sql, kept, other.id, kept.id);
}

/** The ids of the contacts that are one person, as an array. */
export const contactsKnownAs = (sql: Queryable, scope: Scope, externalId: string) =>
  sql`array(select id from contacts where external_id = ${externalId} and ${inScope(sql, scope)})`;

/** What to call the writers of these messages. */
export async function readWriterNames(sql: Queryable, messages: { from_id?: Id<"ct"> | null }[]) {
  const ids = [...new Set(messages.flatMap(({ from_id }) => from_id ?? []))];
  const writers =
    ids.length === 0 ? [] : await sql<ContactRow[]>`select * from contacts where id = any(${ids}::text[])`;
  const names = new Map(writers.map((it) => [it.id, it.display_name ?? it.address.username ?? it.recipient]));
  return ({ from_id }: (typeof messages)[number]) => (from_id ? names.get(from_id) : undefined);
}
