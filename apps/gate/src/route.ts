import type { Chat } from "@switchboard/channels/channel";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Control } from "@switchboard/shared/contract/resources";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type AppRow, hasExpired } from "@switchboard/shared/store/apps";
import type { ConversationIdentity } from "@switchboard/shared/store/conversations";
import { json, type Queryable } from "@switchboard/shared/store/database";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { indexBy } from "@switchboard/shared/util/collections";

/** A conversation with what the rules need to know about the way to its contact. */
export interface Route extends ConversationIdentity {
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

/** The columns of a `Route`, for a query that calls its conversation `c`. */
export function routeColumns(sql: Queryable, now: number) {
  return sql`
    c.id, c.app_id, c.livemode, c.channel, c.sender_id, c.contact_id, c.recipient, c.opted_in, c.thread, c.window_until,
    c.control, c.last_inbound_at, c.last_inbound_at is not null as has_written, c.opted_out_at, c.marketing_opted_out_at,
    (select case when status = 'active' and ${hasExpired(sql, now)} then 'expired' else status end
      from apps where id = c.app_id) as app_status,
    not c.livemode and c.app_id is not distinct from (
      select app_id from memberships j where j.recipient = c.recipient and j.sender_id = c.sender_id
    ) as joined`;
}

export async function readSenders(sql: Queryable, ids: Id<"snd">[]): Promise<Map<Id<"snd">, SenderRow>> {
  const senders = await sql<SenderRow[]>`select * from senders where id = any(${[...new Set(ids)]}::text[])`;
  return indexBy(senders, ({ id }) => id);
}

/** What an error about this route names. */
export const about = (route: Route) => ({ conversation: route.id, sender: route.sender_id });

/** Whom a call to the channel is between. */
export function chatOf(
  { vault, sql }: Runtime,
  sender: SenderRow,
  to: Pick<Route, "recipient" | "thread">,
  mayWrite?: () => boolean,
): Chat {
  return {
    credentials: vault.open(sender.credentials),
    state: sender.state,
    recipient: to.recipient,
    thread: to.thread,
    mayWrite,
    // If this is lost, the next call or check-up learns it again.
    noteState: (change) =>
      sql`update senders set state = ${json(sql, { ...sender.state, ...change })} where id = ${sender.id}`.catch(
        () => {},
      ),
  };
}
