import type { Content } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { Template, TemplateDraft } from "@switchboard/shared/contract/templates";
import { json, type Queryable, rows } from "@switchboard/shared/postgres/database";
import { inScope, type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { EventDraft } from "../log/append.ts";
import { type PageRequest, readPage } from "../paging/pages.ts";

export interface TemplateRow extends Scope, TemplateDraft {
  id: Id<"tpl">;
  sender_id: Id<"snd">;
  vendor_id: string;
  status: Template["status"];
  rejection_reason: string | null;
  created_at: Date;
  updated_at: Date;
}

export function toTemplate(row: TemplateRow): Template {
  return {
    id: row.id,
    sender: row.sender_id,
    name: row.name,
    language: row.language,
    category: row.category,
    status: row.status,
    components: row.components,
    created_at: iso(row.created_at),
    rejection_reason: (row.status === "rejected" && row.rejection_reason) || undefined,
  };
}

export function templateChanged(row: TemplateRow): EventDraft {
  return { scope: scopeOf(row), type: "template.status_changed", data: { template: toTemplate(row) } };
}

type Mirrored = TemplateDraft & Pick<TemplateRow, "status"> & { vendorId: string; rejectionReason?: string };

/** Stores a template as the vendor has it. Its sender is locked. */
export async function mirrorTemplate({ sql, now }: Transaction, app: Id<"app">, sender: Id<"snd">, template: Mirrored) {
  const { vendorId, name, language, category, status, components, rejectionReason } = template;
  const [row] = await sql<[TemplateRow]>`
    insert into templates values (${newId("tpl", now)}, ${app}, true, ${sender}, ${vendorId}, ${name}, ${language},
      ${category}, ${status}, ${json(sql, components)}, ${rejectionReason ?? null}, ${iso(now)}, ${iso(now)})
    on conflict (sender_id, name, language) do update set vendor_id = excluded.vendor_id, category = excluded.category,
      status = excluded.status, components = excluded.components, updated_at = excluded.updated_at,
      rejection_reason = coalesce(excluded.rejection_reason, templates.rejection_reason)
    returning *`;
  return row;
}

export function findTemplates(sql: Queryable, sender: Id<"snd">, name: string, language: string) {
  return sql<TemplateRow[]>`
    select * from templates where sender_id = ${sender} and name = ${name} and language = ${language}`;
}

/** The templates with these names, of any of their app's senders. */
export async function findTemplatesByName(sql: Queryable, names: { app_id: Id<"app">; name: string }[]) {
  if (names.length === 0) return [];
  return sql<TemplateRow[]>`
    select t.* from json_to_recordset(${rows(sql, names)}) n(app_id text, name text)
      join senders s using (app_id) join templates t on t.sender_id = s.id and t.name = n.name`;
}

export async function getTemplate(sql: Queryable, scope: Scope, id: string): Promise<TemplateRow> {
  const [row] = await sql<TemplateRow[]>`select * from templates where id = ${id} and ${inScope(sql, scope)}`;
  if (!row) throw errors.notFound("template");
  return row;
}

export function readTemplatePage(sql: Queryable, scope: Scope, query: PageRequest & { sender?: Id<"snd"> }) {
  const filter = query.sender && sql`and sender_id = ${query.sender}`;
  return readPage<TemplateRow>(sql, { table: "templates", prefix: "tpl", scope, filter }, query);
}

/** The components of each template that these messages sent, by message. */
export async function readSentTemplates(
  sql: Queryable,
  messages: { id: string; conversation_id: string; content: Content; sent_instead?: Content | null }[],
) {
  const wanted = messages.flatMap(({ id, conversation_id, content, sent_instead }) => {
    const shown = sent_instead ?? content;
    return shown.type === "template" ? { id, conversation_id, name: shown.name, language: shown.language } : [];
  });
  const found =
    wanted.length === 0
      ? []
      : await sql<{ id: string; components: TemplateRow["components"] }[]>`
          select w.id, t.components
          from json_to_recordset(${rows(sql, wanted)}) w(id text, conversation_id text, name text, language text),
            lateral (
              select components from templates
              where sender_id = (select sender_id from conversations where id = w.conversation_id)
                and name = w.name and language = w.language limit 1) t`;
  return new Map(found.map(({ id, components }) => [id, components]));
}
