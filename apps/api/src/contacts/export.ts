import { audit } from "@switchboard/core/access/audit";
import { getContact } from "@switchboard/core/people/contacts";
import { exportContact } from "@switchboard/core/reports/export";
import { BroadcastRecipient } from "@switchboard/shared/contract/broadcasts";
import { Content } from "@switchboard/shared/contract/content";
import { StoredFile } from "@switchboard/shared/contract/files";
import { idSchema } from "@switchboard/shared/contract/ids";
import { MIB } from "@switchboard/shared/contract/limits";
import { Contact, Conversation, Message, Timestamp } from "@switchboard/shared/contract/resources";
import * as v from "valibot";
import { actorFor } from "../auth/keys.ts";
import { Download, route } from "../http/route.ts";

const ContactExport = v.strictObject({
  exported_at: Timestamp,
  contact: Contact,
  addresses: v.array(v.string()),
  groups: v.array(idSchema("ct")),
  conversations: v.array(Conversation),
  broadcasts: v.array(
    v.strictObject({ ...BroadcastRecipient.entries, broadcast: idSchema("bc"), content: v.optional(Content) }),
  ),
  messages: v.array(Message),
  events: v.array(v.looseObject({ id: idSchema("evt"), type: v.string() })),
  files: v.array(StoredFile),
});

export const exportRoute = route({
  route: "GET /v1/contacts/{id}/export",
  name: "exportContact",
  needs: ["read"],
  summary: "All that is stored of a contact, as one streamed JSON document that lists their files",
  answer: ContactExport,
  async handle(call) {
    const { runtime, caller, waits } = call;
    const contact = await getContact(runtime.sql, caller.scope, call.id);
    // It counts as a wait that holds a page, and like one it ends with the caller's access.
    const wait = waits.begin(caller, MIB);
    const signal = call.signal();
    if (signal.aborted) wait.end();
    else signal.addEventListener("abort", wait.end);
    await audit(
      { sql: runtime.sql, now: runtime.clock.now() },
      caller.scope,
      actorFor(caller),
      "contact.exported",
      contact.id,
    );

    async function* pieces() {
      for await (const piece of exportContact(runtime, contact, { pageRoom: call.pageRoom, signal: () => signal })) {
        wait.cut.throwIfAborted();
        yield piece;
      }
    }
    return new Download(pieces(), `${contact.id}.json`);
  },
});
