import type { Channels } from "@switchboard/channels/channels";
import { FORGET_PERSON } from "@switchboard/channels/forget";
import { contactsAt } from "@switchboard/core/people/addresses";
import { eraseContact, removeEarlyTurns } from "@switchboard/core/people/erase";
import { removeShortHistory } from "@switchboard/core/people/erased-history";
import { currentId } from "@switchboard/core/people/merge";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { Contact } from "@switchboard/shared/contract/resources";
import { text } from "@switchboard/shared/contract/validate";
import { type ContactRow, toContact } from "@switchboard/shared/store/conversations";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";
import * as v from "valibot";
import { mapPage, pageFields, pageOf, readPage } from "../http/paging.ts";
import { route } from "../http/route.ts";

async function getContact(sql: Queryable, scope: Scope, id: string): Promise<ContactRow> {
  const [contact] = await sql<
    ContactRow[]
  >`select * from contacts where id = ${currentId(sql, id)} and ${inScope(sql, scope)}`;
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
  return sql`and (id = any(array(${contactsAt(sql, sql`${all}::text[]`)})) ${byUsername})`;
}

const listContacts = route({
  route: "GET /v1/contacts",
  name: "listContacts",
  summary: "Contacts, newest first. `address` is a user id, username, phone or handle",
  query: v.object({ ...pageFields, address: v.optional(text(320)), external_id: v.optional(text(255)) }),
  answer: pageOf(Contact),
  async handle({ runtime: { sql }, channels, caller: { scope }, query }) {
    const filter = sql`
      ${query.address ? withAddress(sql, channels, query.address.trim()) : sql``}
      ${query.external_id ? sql`and external_id = ${query.external_id}` : sql``}`;
    return mapPage(
      await readPage<ContactRow>(sql, { table: "contacts", prefix: "ct", scope, filter }, query),
      toContact,
    );
  },
});

const showContact = route({
  route: "GET /v1/contacts/{id}",
  name: "getContact",
  summary: "One contact",
  answer: Contact,
  handle: async ({ runtime, caller, id }) => toContact(await getContact(runtime.sql, caller.scope, id)),
});

const deleteContact = route({
  route: "DELETE /v1/contacts/{id}",
  name: "eraseContact",
  summary: "Erase a person: their details, conversations and messages, in the event log too",
  answer: v.strictObject({ id: idSchema("ct"), deleted: v.literal(true) }),
  async handle({ runtime, caller, id, commit }) {
    await removeEarlyTurns(runtime, await getContact(runtime.sql, caller.scope, id));
    let conversations: Id<"conv">[] = [];
    const answer = await commit(async (tx) => {
      const contact = await getContact(tx.sql, caller.scope, id);
      conversations = await eraseContact(tx, contact, FORGET_PERSON[contact.channel]);
      return { id: contact.id, deleted: true } as const;
    });
    await removeShortHistory(runtime, conversations);
    return answer;
  },
});

export const contactRoutes = [listContacts, showContact, deleteContact];
