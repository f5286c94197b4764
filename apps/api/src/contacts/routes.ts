import { audit } from "@switchboard/core/access/audit";
import { eraseContact } from "@switchboard/core/lifecycle/erase";
import { removeShortHistory } from "@switchboard/core/lifecycle/erased-history";
import { mapPage } from "@switchboard/core/paging/pages";
import { changeContact, getContact, readContactPage, toContact } from "@switchboard/core/people/contacts";
import { removeEarlyTurns } from "@switchboard/core/turns/subject";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { Contact } from "@switchboard/shared/contract/resources";
import { Metadata } from "@switchboard/shared/contract/send";
import { fields, filledText, maybe, text } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { actorFor } from "../auth/keys.ts";
import { pageFields, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { exportRoute } from "./export.ts";

const listContacts = route({
  route: "GET /v1/contacts",
  name: "listContacts",
  needs: ["read"],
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
  needs: ["read", "inbox"],
  summary: "One contact",
  answer: Contact,
  handle: async ({ runtime, caller, id }) => toContact(await getContact(runtime.sql, caller.scope, id)),
});

const updateContact = route({
  route: "PATCH /v1/contacts/{id}",
  name: "updateContact",
  needs: ["send", "manage"],
  summary:
    "Set your own id for a contact, or replace their metadata. Contacts with one `external_id` are one person, and `null` removes it",
  body: fields({ external_id: v.optional(v.nullable(filledText(255))), metadata: maybe(Metadata) }),
  answer: Contact,
  async handle({ runtime: { sql }, caller, id, body }) {
    const contact = await getContact(sql, caller.scope, id);
    // Otherwise what a group says would pass for one person's.
    if (contact.kind && body.external_id)
      throw errors.invalid("external_id", "is for people, and this contact is a group", "Keep your id in `metadata`.");
    return toContact(await changeContact(sql, contact, body));
  },
});

const deleteContact = route({
  route: "DELETE /v1/contacts/{id}",
  name: "eraseContact",
  needs: ["manage"],
  summary: "Erase a person: their details, conversations and messages, in the event log too",
  answer: v.strictObject({ id: idSchema("ct"), deleted: v.literal(true) }),
  async handle({ runtime, caller, id, commit }) {
    await removeEarlyTurns(runtime, await getContact(runtime.sql, caller.scope, id));
    let conversations: Id<"conv">[] = [];
    const answer = await commit(async (tx) => {
      const contact = await getContact(tx.sql, caller.scope, id);
      await audit(tx, caller.scope, actorFor(caller), "contact.erased", contact.id);
      conversations = await eraseContact(tx, contact);
      return { id: contact.id, deleted: true } as const;
    });
    await removeShortHistory(runtime, conversations);
    return answer;
  },
});

export const contactRoutes = [listContacts, showContact, updateContact, exportRoute, deleteContact];
