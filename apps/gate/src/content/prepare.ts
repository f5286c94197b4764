import type { RichText } from "@switchboard/channels/text/rich-text";
import type { SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import { type FileRow, findFiles } from "@switchboard/shared/files/files";
import { rows } from "@switchboard/shared/store/database";
import type { MessageRow } from "@switchboard/shared/store/messages";
import type { Scope } from "@switchboard/shared/store/scope";
import type { TemplateRow } from "@switchboard/shared/store/templates";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { indexBy } from "@switchboard/shared/util/collections";

// Planning does no I/O, so what content refers to is gathered first.

export type Wording = Pick<Send, "content" | "fallback" | "reply_to">;

/** Parsed markdown, by its source. */
export type Parsed = ReadonlyMap<string, RichText>;

type Referred = Pick<MessageRow, "id" | "conversation_id" | "channel_message_id" | "direction" | "created_at">;

export interface References {
  files: Map<Id<"file">, FileRow>;
  messages: Map<Id<"msg">, Referred>;
  templates: TemplateRow[];
}

const contentsOf = ({ content, fallback }: Wording) => (typeof fallback === "object" ? [content, fallback] : [content]);

function markdownOf(content: SentContent): string | undefined {
  if (!("format" in content) || content.format !== "markdown") return undefined;
  return content.type === "media" ? content.caption : content.text;
}

/** Comes before any batch: long markdown is parsed in another thread, and nobody else should wait for it. */
export async function parseAhead(parse: (source: string) => Promise<RichText>, sends: Wording[]): Promise<Parsed> {
  const parsed = new Map<string, RichText>();
  for (const source of sends.flatMap(contentsOf).map(markdownOf)) if (source) parsed.set(source, await parse(source));
  return parsed;
}

export async function readReferences(
  { sql, now }: Pick<Transaction, "sql" | "now">,
  wanted: { scope: Scope; sends: Wording[] }[],
): Promise<References> {
  const names: { app_id: Id<"app">; name: string }[] = [];
  const fileIds: Id<"file">[] = [];
  const messageIds: Id<"msg">[] = [];
  for (const { scope, sends } of wanted) {
    for (const { reply_to } of sends) if (reply_to) messageIds.push(reply_to);
    for (const content of sends.flatMap(contentsOf)) {
      if ("file_id" in content) fileIds.push(content.file_id);
      if (content.type === "reaction") messageIds.push(content.message);
      if (content.type === "template") names.push({ app_id: scope.app_id, name: content.name });
    }
  }
  const [files, messages, templates] = await Promise.all([
    fileIds.length === 0 ? [] : findFiles(sql, fileIds, now),
    messageIds.length === 0
      ? []
      : sql<Referred[]>`
          select id, conversation_id, channel_message_id, direction, created_at from messages where id = any(${messageIds}::text[])`,
    names.length === 0
      ? []
      : sql<TemplateRow[]>`
          select t.* from json_to_recordset(${rows(sql, names)}) n(app_id text, name text), lateral (
            select * from templates where sender_id = any(array(select id from senders where app_id = n.app_id))
              and name = n.name offset 0) t`,
  ]);
  return { files: indexBy(files, ({ id }) => id), messages: indexBy(messages, ({ id }) => id), templates };
}
