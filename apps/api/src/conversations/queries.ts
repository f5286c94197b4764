import { currentId } from "@switchboard/core/people/merge";
import { errors } from "@switchboard/shared/contract/errors";
import type { Control } from "@switchboard/shared/contract/resources";
import type { ConversationRow } from "@switchboard/shared/store/conversations";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";

/** Narrows a list. The value is in the statement's text, so that a prepared plan can use the partial index. */
export function controlledBy(sql: Queryable, control: Control | undefined) {
  if (!control) return sql``;
  return control === "human" ? sql`and control = 'human'` : sql`and control is distinct from 'human'`;
}

export async function getConversation(sql: Queryable, scope: Scope, id: string): Promise<ConversationRow> {
  const [row] = await sql<
    ConversationRow[]
  >`select * from conversations where id = ${currentId(sql, id)} and ${inScope(sql, scope)}`;
  if (!row) throw errors.notFound("conversation");
  return row;
}
