import { type Id, newId } from "../contract/ids.ts";
import type { Template, TemplateDraft } from "../contract/templates.ts";
import type { EventDraft } from "../log/append.ts";
import { iso } from "../runtime/clock.ts";
import { json } from "./database.ts";
import { type Scope, scopeOf } from "./scope.ts";
import type { Transaction } from "./transaction.ts";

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
