import type { Id } from "@switchboard/shared/contract/ids";
import type { Control } from "@switchboard/shared/contract/resources";
import { byPrimaryKey, type Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type AppRow, hasExpired } from "../access/apps.ts";
import type { SenderRow } from "../senders/senders.ts";
import type { ConversationIdentity } from "./conversations.ts";

/** A conversation with what the rules need to know about the way to its contact. */
export interface ConversationFacts extends ConversationIdentity {
  /** On a shared sender, whether the contact is joined to this app now. */
  joined: boolean;
  /** An app that nobody claimed is `expired` once it has no working key. */
  app_status: AppRow["status"] | "expired";
  has_written: boolean;
  last_inbound_at?: Date | null;
  opted_in: boolean;
  opted_out_at?: Date | null;
  marketing_opted_out_at?: Date | null;
  control?: Control | null;
  thread?: string | null;
  window_until?: Date | null;
}

/** The columns of a `ConversationFacts`, for a query that calls its conversation `c`. */
export function factColumns(sql: Queryable, now: number) {
  return sql`
    c.id, c.app_id, c.livemode, c.channel, c.sender_id, c.contact_id, c.recipient, c.opted_in, c.thread, c.window_until,
    c.control, c.last_inbound_at, c.last_inbound_at is not null as has_written, c.opted_out_at, c.marketing_opted_out_at,
    c.kind, c.title, c.topic, c.parent_id,
    (select case when status = 'active' and ${hasExpired(sql, now)} then 'expired' else status end
      from apps where id = c.app_id) as app_status,
    not c.livemode and c.app_id is not distinct from (
      select app_id from memberships j where j.recipient = c.recipient and j.sender_id = c.sender_id
    ) as joined`;
}

/** What an error about this conversation names. */
export const about = (conversation: Pick<ConversationFacts, "id" | "sender_id">) => ({
  conversation: conversation.id,
  sender: conversation.sender_id,
});

export function readFacts(sql: Queryable, ids: Id<"conv">[], now: number) {
  return sql<
    ConversationFacts[]
  >`select ${factColumns(sql, now)} from conversations c where c.id = any(${ids}::text[])`;
}

/** Reads conversations with their senders. The lock keeps a contact from being erased under a message that is about to be stored. */
export function lockFacts({ sql, now }: Transaction, ids: Id<"conv">[]) {
  return sql.batch([
    sql<(ConversationFacts & { allowance_id: Id<"alw"> | null })[]>`
      select ${factColumns(sql, now)},
        case when not c.livemode then (select allowance_id from apps where id = c.app_id) end as allowance_id
      from conversations c where c.id = any(${ids}::text[]) for key share of c`,
    sql<SenderRow[]>`
      select * from senders where id = any(array(
        select sender_id from conversations where id = any(${ids}::text[]) and ${byPrimaryKey(sql)}))`,
  ]);
}
