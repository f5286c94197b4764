import { eraseContact } from "@switchboard/core/lifecycle/erase";
import { removeShortHistory } from "@switchboard/core/lifecycle/erased-history";
import { mapPage } from "@switchboard/core/paging/pages";
import { getContact, readContactPage, toContact } from "@switchboard/core/people/contacts";
import { removeEarlyTurns } from "@switchboard/core/turns/subject";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { Contact } from "@switchboard/shared/contract/resources";
import { text } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { pageFields, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";

const listContacts = route({
  route: "GET /v1/contacts",
  name: "listContacts",
  summary: "Contacts, newest first. `address` is a user id, username, phone or handle",
  query: v.object({ ...pageFields, address: v.optional(text(320)), external_id: v.optional(text(255)) }),
  answer: pageOf(Contact),
  async handle({ runtime: { sql }, channels, caller: { scope }, query }) {
    return mapPage(await readContactPage(sql, channels, scope, query), toContact);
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
      conversations = await eraseContact(tx, contact);
      return { id: contact.id, deleted: true } as const;
    });
    await removeShortHistory(runtime, conversations);
    return answer;
  },
});

export const contactRoutes = [listContacts, showContact, deleteContact];
