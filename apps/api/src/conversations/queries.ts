import { errors } from "@switchboard/shared/contract/errors";
import type { Control, Conversation } from "@switchboard/shared/contract/resources";
import { iso } from "@switchboard/shared/runtime/clock";
import { type ConversationRow, windowOpenUntil } from "@switchboard/shared/store/conversations";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";

export function toConversation(row: ConversationRow, now: number): Conversation {
  return {
    id: row.id,
    app: row.app_id,
    channel: row.channel,
    sender: row.sender_id,
    contact: row.contact_id,
    livemode: row.livemode,
    opted_in: row.opted_in,
    control: row.control ?? "agent",
    created_at: iso(row.created_at),
    last_inbound_at: row.last_inbound_at ? iso(row.last_inbound_at) : undefined,
    window_open_until: windowOpenUntil(row, now),
    metadata: row.metadata ?? undefined,
  };
}

/** Narrows a list. The value is in the statement's text, so that a prepared plan can use the partial index. */
export function controlledBy(sql: Queryable, control: Control | undefined) {
  if (!control) return sql``;
  return control === "human" ? sql`and control = 'human'` : sql`and control is distinct from 'human'`;
}

export async function getConversation(sql: Queryable, scope: Scope, id: string): Promise<ConversationRow> {
  const [row] = await sql<ConversationRow[]>`select * from conversations where id = ${id} and ${inScope(sql, scope)}`;
  if (!row) throw errors.notFound("conversation");
  return row;
}
