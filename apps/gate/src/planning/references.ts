import type { RichText } from "@switchboard/channels/text/rich-text";
import { type FileRow, findFiles } from "@switchboard/core/files/records";
import { type MessageRow, readMessages } from "@switchboard/core/messages/messages";
import { type Member, readMembers } from "@switchboard/core/people/participants";
import { findTemplatesByName, type TemplateRow } from "@switchboard/core/senders/templates";
import type { SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";

// Planning does no I/O, so what content refers to is gathered first.

export type MessageInput = Pick<Send, "content" | "fallback" | "reply_to">;

/** Parsed markdown, by its source. */
export type Parsed = ReadonlyMap<string, RichText>;

export interface References {
  files: Map<Id<"file">, FileRow>;
  messages: Map<Id<"msg">, MessageRow>;
  templates: TemplateRow[];
  /** Those whom a text mentions, or buttons are for. */
  contacts: Map<string, Member>;
}

const contentsOf = ({ content, fallback }: MessageInput) =>
  typeof fallback === "object" ? [content, fallback] : [content];

function markdownOf(content: SentContent): string | undefined {
  if (!("format" in content) || content.format !== "markdown") return undefined;
  return content.type === "media" ? content.caption : content.text;
}

/** Comes before any batch: long markdown is parsed in another thread, and nobody else should wait for it. */
export async function parseAhead(parse: (source: string) => Promise<RichText>, sends: MessageInput[]): Promise<Parsed> {
  const parsed = new Map<string, RichText>();
  for (const source of sends.flatMap(contentsOf).map(markdownOf))
    if (source && !parsed.has(source)) parsed.set(source, await parse(source));
  return parsed;
}

export async function readReferences(
  { sql, now }: Pick<Transaction, "sql" | "now">,
  wanted: { scope: Scope; sends: MessageInput[] }[],
): Promise<References> {
  const names: { app_id: Id<"app">; name: string }[] = [];
  const fileIds: Id<"file">[] = [];
  const messageIds: Id<"msg">[] = [];
  const contactIds = new Set<string>();
  for (const { scope, sends } of wanted) {
    for (const { reply_to } of sends) if (reply_to) messageIds.push(reply_to);
    for (const content of sends.flatMap(contentsOf)) {
      if ("file_id" in content) fileIds.push(content.file_id);
      if (content.type === "reaction") messageIds.push(content.message);
      if (content.type === "buttons") for (const id of content.for ?? []) contactIds.add(id);
      for (const [id] of markdownOf(content)?.matchAll(/ct_\w{26}/g) ?? []) contactIds.add(id);
      if (content.type === "template") names.push({ app_id: scope.app_id, name: content.name });
    }
  }
  const [files, messages, templates, contacts] = await Promise.all([
    fileIds.length === 0 ? [] : findFiles(sql, fileIds, now),
    readMessages(sql, messageIds),
    findTemplatesByName(sql, names),
    readMembers(sql, [...contactIds]),
  ]);
  return {
    files: indexBy(files, ({ id }) => id),
    messages: indexBy(messages, ({ id }) => id),
    templates,
    contacts: indexBy(contacts, ({ id }) => id as string),
  };
}
