import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { readEntriesOf, toRecipient } from "../broadcasts/recipients.ts";
import { type ConversationRow, toConversation } from "../conversations/conversations.ts";
import { toStoredFile } from "../files/files.ts";
import { findFiles } from "../files/records.ts";
import { bulkyMessages, type MessageRow, toMessage } from "../messages/messages.ts";
import type { Reader } from "../paging/page-room.ts";
import { type List, type Page, readPage } from "../paging/pages.ts";
import { type ContactRow, getContact, toContact } from "../people/contacts.ts";
import { addressesOf } from "../people/subject.ts";
import { idsOf } from "../retention/hooks.ts";

const PAGE = 500;

type Batches = AsyncIterable<string[]> | Iterable<string[]>;
const asJson = (items: unknown[]) => items.map((item) => JSON.stringify(item));

/** All that is stored of a contact, as the pieces of one JSON document. It holds one page at a time. */
export async function* exportContact(
  { sql, clock, config }: Runtime,
  contact: ContactRow,
  reader: Reader,
): AsyncGenerator<string> {
  const conversations = await sql<ConversationRow[]>`
    select * from conversations where contact_id = ${contact.id} order by id`;
  // What they did in a group is theirs, and what the others did there is not.
  const places = [
    ...conversations.map(({ id }) => sql`conversation_id = ${id}`),
    ...(contact.kind ? [] : [sql`from_id = ${contact.id}`]),
  ];
  const fileIds = new Set<string>();

  async function* pagesOf<Row extends { id: string }>(list: Pick<List, "table" | "prefix" | "filter" | "bulky">) {
    for (const holds of places) {
      for (let after: string | undefined, hasMore = true; hasMore; ) {
        const page: Page<Row> = await readPage<Row>(
          sql,
          { ...list, scope: contact, holds, oldestFirst: true, check: async () => {} },
          { limit: PAGE, after },
        );
        yield page.data;
        [after, hasMore] = [page.data.at(-1)?.id, page.has_more];
      }
    }
  }
  async function* messages() {
    for await (const rows of pagesOf<MessageRow>({
      table: "messages",
      prefix: "msg",
      bulky: bulkyMessages(sql, reader),
    })) {
      for (const { content } of rows) if ("file_id" in content && content.file_id) fileIds.add(content.file_id);
      yield asJson(rows.map(toMessage));
    }
  }
  async function* events() {
    // The events of messages only repeat them.
    const filter = sql`and type not like 'message.%'`;
    for await (const rows of pagesOf<{ id: string; body: string }>({ table: "events", prefix: "evt", filter }))
      yield rows.map(({ body }) => body);
  }
  async function* files() {
    const ids = [...fileIds];
    for (let at = 0; at < ids.length; at += PAGE) {
      yield asJson(
        (await findFiles(sql, ids.slice(at, at + PAGE), clock.now())).map((file) => toStoredFile(file, config.baseUrl)),
      );
    }
  }

  const addresses = await addressesOf(sql, contact);
  const groups = await sql<{ id: string }[]>`select group_id as id from participants where contact_id = ${contact.id}`;
  const lists: Record<string, Batches> = {
    addresses: [asJson(addresses)],
    groups: [asJson(idsOf(groups))],
    conversations: [asJson(conversations.map((row) => toConversation(row, clock.now())))],
    broadcasts: [
      asJson(
        (await readEntriesOf(sql, contact, addresses)).map((row) => ({
          ...toRecipient(row),
          broadcast: row.broadcast_id,
          content: row.content ?? undefined,
        })),
      ),
    ],
    messages: messages(),
    events: events(),
    files: files(),
  };
  yield `{"exported_at":"${iso(clock.now())}","contact":${JSON.stringify(toContact(contact))}`;
  for (const [name, batches] of Object.entries(lists)) {
    yield `,\n"${name}":[`;
    let comma = "";
    for await (const items of batches) {
      if (items.length === 0) continue;
      yield `${comma}\n${items.join(",\n")}`;
      comma = ",";
    }
    yield "]";
  }
  // An erasure meanwhile would have left a document that looks whole.
  await getContact(sql, contact, contact.id);
  yield "}\n";
}
