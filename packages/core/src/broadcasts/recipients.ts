import type { Channel } from "@switchboard/channels/channel";
import { type Broadcast, type BroadcastEntry, BroadcastRecipient } from "@switchboard/shared/contract/broadcasts";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { type ErrorObject, type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import { json, type Queryable, rows } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { Fragment } from "postgres";
import { type PageRequest, readPage } from "../paging/pages.ts";
import type { ContactRow } from "../people/contacts.ts";
import { idsOf } from "../retention/hooks.ts";

const MAX_ADDRESS = 320;

export interface RecipientRow {
  id: Id<"rcp">;
  broadcast_id: Id<"bc">;
  position: number;
  address?: string | null;
  recipient?: string | null;
  spelling?: string | null;
  contact_id?: string | null;
  content?: BroadcastEntry["content"] | null;
  status: BroadcastRecipient["status"] | "held" | "queued";
  message_id?: Id<"msg"> | null;
  error?: ErrorObject | null;
}

type Owner = Scope & { id: Id<"bc">; request_id: Id<"req"> };
const WAITING = ["waiting", "held", "queued"];
const SKIPPING = ["opted_out", "repeated_recipient", "broadcast_cancelled"];

export function toRecipient(row: RecipientRow): BroadcastRecipient {
  return {
    id: row.id,
    index: row.position,
    address: row.address ?? undefined,
    contact: row.contact_id ?? undefined,
    status: row.status === "held" || row.status === "queued" ? "waiting" : row.status,
    message: row.message_id ?? undefined,
    error: row.error ?? undefined,
  };
}

/** The outcome of a recipient who gets no message. */
export function refused(
  { runtime }: Transaction,
  broadcast: Owner,
  refusal: Refusal,
): Pick<RecipientRow, "status" | "error"> {
  return {
    status: SKIPPING.includes(refusal.channel_code ?? "") ? "skipped" : "failed",
    error: toErrorObject(refusal, runtime.config.baseUrl, broadcast.request_id),
  };
}

/** What can be told from the list alone is reported at once. One person under two addresses is found when their turn comes. */
export async function insertRecipients(
  tx: Transaction,
  broadcast: Owner,
  channel: Channel,
  entries: BroadcastEntry[],
): Promise<void> {
  const { sql, now } = tx;
  const seen = new Set<string>();
  const recipients = entries.map(({ content, ...given }, position): RecipientRow => {
    const [address, contact_id] = [given.address, given.contact].map((text) =>
      text?.trim().slice(0, MAX_ADDRESS).toWellFormed(),
    );
    const row = { id: newId("rcp", now), broadcast_id: broadcast.id, position, address, contact_id };
    const fail = (field: string, problem: string) => ({
      ...row,
      ...refused(tx, broadcast, errors.invalid(`to.${position}${field}`, problem).refusal),
    });
    if (!address === !contact_id) return fail("", "must have either `contact` or `address`");
    const person = address ? channel.readAddress(address) : undefined;
    // An erasure must find a mistyped phone number too.
    if (person && "problem" in person)
      return { ...fail(".address", person.problem), spelling: `+${address?.replace(/\D/g, "")}` };
    const names = { recipient: person?.recipient, spelling: person?.spellings?.[0] };
    const keys = person ? [person.recipient, ...(person.spellings ?? [])] : [`contact ${contact_id}`];
    if (keys.some((key) => seen.has(key)))
      return { ...row, ...names, ...refused(tx, broadcast, errors.repeatedRecipient().refusal) };
    for (const key of keys) seen.add(key);
    return { ...row, ...names, content, status: "waiting" };
  });
  await sql`insert into broadcast_recipients select * from json_populate_recordset(null::broadcast_recipients, ${rows(sql, recipients)})`;
}

export async function countRecipients(sql: Queryable, broadcast: Id<"bc">): Promise<Broadcast["counts"]> {
  const counts = { waiting: 0, sent: 0, failed: 0, skipped: 0 };
  const found = await sql<(RecipientRow & { count: number })[]>`
    select status, count(*)::int from broadcast_recipients where broadcast_id = ${broadcast} group by status`;
  for (const row of found) counts[toRecipient(row).status] += row.count;
  return counts;
}

/** In the order of the list that was given. */
export function readRecipientPage(
  sql: Queryable,
  broadcast: Owner,
  query: PageRequest & { status?: BroadcastRecipient["status"] },
) {
  const wanted = query.status ? [query.status] : BroadcastRecipient.entries.status.options;
  const anyOf = { column: "status", values: wanted.flatMap((status) => (status === "waiting" ? WAITING : status)) };
  const holds = sql`broadcast_id = ${broadcast.id}`;
  return readPage<RecipientRow>(
    sql,
    { table: "broadcast_recipients", prefix: "rcp", scope: broadcast, holds, anyOf, oldestFirst: true },
    query,
  );
}

export const lockRecipients = (sql: Queryable, broadcast: Id<"bc">, status: "waiting" | "held", limit: number) => sql<
  RecipientRow[]
>`
  select * from broadcast_recipients where broadcast_id = ${broadcast} and status = ${status} order by id limit ${limit} for no key update`;

/** How many have a message in a lane, and whether any wait for a budget. */
export async function readUnderWay(sql: Queryable, broadcast: Id<"bc">) {
  const [found] = await sql<[{ queued: number; hasHeld: boolean }]>`
    select (select count(*)::int from broadcast_recipients where broadcast_id = ${broadcast} and status = 'queued') as queued,
      exists (select from broadcast_recipients where broadcast_id = ${broadcast} and status = 'held') as "hasHeld"`;
  return found;
}

/** Those of these contacts for whom the broadcast has made a message already. */
export async function findReached(sql: Queryable, broadcast: Id<"bc">, contacts: string[]): Promise<string[]> {
  const found = await sql<{ id: string }[]>`
    select c.id from unnest(${contacts}::text[]) c(id), lateral (
      select from broadcast_recipients
      where contact_id = any(${withMerged(sql, sql`c.id`)}) and as_filter(broadcast_id = ${broadcast} and message_id is not null) limit 1) r`;
  return idsOf(found);
}

export function updateRecipients(
  sql: Queryable,
  changes: Pick<RecipientRow, "id" | "status" | "contact_id" | "message_id" | "error">[],
) {
  if (changes.length === 0) return undefined;
  // Once there is a message, that has the content.
  return sql`
    update broadcast_recipients r set status = n.status, contact_id = coalesce(n.contact_id, r.contact_id), message_id = n.message_id,
      error = n.error, content = case when n.status = 'held' then r.content end
    from json_to_recordset(${rows(sql, changes)}) n(id text, status text, contact_id text, message_id text, error json)
    where r.id = n.id`;
}

export async function refuseRest(tx: Transaction, broadcast: Owner, refusal: Refusal): Promise<void> {
  const { status, error } = refused(tx, broadcast, refusal);
  await tx.sql`
    update broadcast_recipients set status = ${status}, error = ${json(tx.sql, error ?? undefined)}, content = null
    where broadcast_id = ${broadcast.id} and status in ('waiting', 'held')`;
}

/** A contact's id, and the ids of those that turned out to be the same person. */
const withMerged = (sql: Queryable, id: Fragment) =>
  sql`array(select id from merged_ids where into_id = ${id}) || ${id}`;

const entriesOf = (sql: Queryable, contact: ContactRow, addresses: string[]) => sql`
  id = any(array(
    select id from broadcast_recipients where contact_id = any(${withMerged(sql, sql`${contact.id}::text`)})
    union all select id from broadcast_recipients where recipient = any(${addresses}::text[])
    union all select id from broadcast_recipients where spelling = any(${addresses}::text[])))
  and exists (
    select from broadcasts b where b.id = broadcast_id and ${inScope(sql, contact)}
      and (select channel from senders where id = b.sender_id) = ${contact.channel})`;

export const readEntriesOf = (sql: Queryable, contact: ContactRow, addresses: string[]) => sql<RecipientRow[]>`
  select * from broadcast_recipients where ${entriesOf(sql, contact, addresses)} order by id`;

/** An erased person keeps their place in the counts, and is sent nothing more. */
export async function eraseEntriesOf(sql: Queryable, contact: ContactRow, addresses: string[]): Promise<void> {
  await sql`
    update broadcast_recipients set address = null, recipient = null, spelling = null, contact_id = null, content = null, message_id = null,
      error = null, status = case when status = any(${WAITING}::text[]) then 'skipped' else status end
    where ${entriesOf(sql, contact, addresses)}`;
}
