// An erasure has two parts. This one removes the person and all that could still act for them. It must be short, because
// a message of theirs waits for its locks, and other people's messages wait in the same batch. `erased-history.ts` does the rest.

import { VENDORS } from "@switchboard/channels/channels";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { eraseEntriesOf } from "../broadcasts/recipients.ts";
import { conversationIdsOf, deleteConversationsOf } from "../conversations/subject.ts";
import { addErasures, addWriterErasure } from "../erasures/erasures.ts";
import { expireFilesOf } from "../files/records.ts";
import { expireUploads, filesSentTo } from "../files/uploads.ts";
import { blankWaitingFrom, dropLanes } from "../lanes/manage.ts";
import { sendLane } from "../lanes/names.ts";
import { eraseSetAside, type Mentioned } from "../lanes/set-aside.ts";
import type { ContactRow } from "../people/contacts.ts";
import { deleteRedirects } from "../people/merged-ids.ts";
import { addressesOf, deleteContactRow, sendersOf } from "../people/subject.ts";
import { idsOf } from "../retention/hooks.ts";
import { forgetUnread } from "../senders/pushed.ts";
import { deleteTurnsOfWriter, rememberTurnsOf } from "../turns/subject.ts";
import { SUBJECTS } from "./subjects.ts";

/** Removes a person from an app and mode, and gives the erasures of their history, which is now hidden and due to go. */
export async function eraseContact(tx: Transaction, contact: ContactRow): Promise<Id<"conv">[]> {
  const { sql } = tx;
  // Files can be many, so they go before any lock is taken. Those that come meanwhile go with the history.
  const known = await conversationIdsOf(sql, contact);
  await expireUploads(sql, contact, await filesSentTo(sql, known), known);
  await expireFilesOf(sql, known);

  const person = await describePerson(sql, contact);
  await eraseEntriesOf(sql, contact, person.addresses);
  await forgetUnread(sql, person, VENDORS[contact.channel].forget);
  await eraseSetAside(sql, person, contact.id);
  await deleteContactRow(sql, contact, person);
  await rememberTurnsOf(sql, contact);
  const conversations = await deleteConversationsOf(sql, contact);
  await blankWaitingFrom(sql, contact);
  const notices = person.senders.flatMap((sender) => person.addresses.map((address) => sendLane("", sender, address)));
  await dropLanes(tx, notices);
  for (const subject of SUBJECTS) await subject.erase?.(tx, conversations);

  // Stored answers to requests still name a conversation that was joined into one of these.
  const merged = (await deleteRedirects(sql, [contact.id, ...idsOf(conversations)])).flatMap(({ id, into_id }) =>
    conversations.flatMap((into) => (into.id === into_id ? { ...into, id: id as Id<"conv"> } : [])),
  );
  await addErasures(sql, [...conversations, ...merged]);
  await deleteTurnsOfWriter(sql, contact);
  return [...idsOf([...conversations, ...merged]), ...(await addWriterErasure(sql, contact))];
}

async function describePerson(sql: Queryable, contact: ContactRow): Promise<Mentioned> {
  const addresses = await addressesOf(sql, contact);
  // Vendors write a phone number with or without its plus sign.
  const spellings = addresses.map((address) => address.replace(/^\+/, "").replace(/[^\p{L}\p{N}]/gu, "\\$&"));
  const mention = `(^|[^[:alnum:]])(${spellings.join("|")})($|[^[:alnum:]])`;
  return { app_id: contact.app_id, senders: await sendersOf(sql, contact), addresses, mention };
}
