import type { Id } from "@switchboard/shared/contract/ids";
import { inboundLaneName } from "@switchboard/shared/lanes/names";
import { iso } from "@switchboard/shared/runtime/clock";
import type { ContactRow, ConversationRow } from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { type Scope, scopeKey } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { indexBy, uniqueBy } from "@switchboard/shared/util/collections";
import type { Routed } from "./arrival.ts";

type Address = Scope & Pick<ContactRow, "channel" | "recipient"> & { sender_id: Id<"snd"> };

export const contactKey = (row: Omit<Address, "sender_id">) => `${scopeKey(row)}/${row.channel}/${row.recipient}`;
export const conversationKey = (row: Address) => `${contactKey(row)}/${row.sender_id}`;

export function addressOf({ scope, lease, inbound }: Routed): Address {
  return {
    app_id: scope.app_id,
    livemode: scope.livemode,
    channel: lease.channel,
    recipient: inbound.person.recipient,
    sender_id: lease.sender_id,
  };
}

export async function findParties({ sql }: Transaction, arrivals: Routed[]) {
  const addresses = uniqueBy(arrivals.map(addressOf), conversationKey);
  type Found = ContactRow & { sender_id: Id<"snd">; conversation_id: Id<"conv"> | null; waits: boolean } & Pick<
      ConversationRow,
      "opted_in" | "last_inbound_at" | "thread" | "window_until"
    >;
  // No index serves `is not distinct from`, which keeps a young table's plan off the indexes by app and sender.
  // The inbound lane needs no lock: only this sender's poller adds to it, and one that is gone has stored its all.
  const found = await sql<Found[]>`
    select t.*, a.sender_id, c.id as conversation_id, c.opted_in, c.last_inbound_at, c.thread, c.window_until,
      (select true from lanes where name = c.id || ${inboundLaneName("")}) as waits
    from json_to_recordset(${rows(sql, addresses)})
      a(app_id text, livemode boolean, channel text, recipient text, sender_id text)
    cross join lateral (
      select * from contacts where recipient = a.recipient
        and (app_id, livemode, channel) is not distinct from (a.app_id, a.livemode, a.channel) limit 1) t
    left join lateral (
      select * from conversations where contact_id = t.id and sender_id is not distinct from a.sender_id limit 1) c on true`;
  const conversations = found.flatMap((row): ConversationRow[] =>
    row.conversation_id ? [Object.assign({}, row, { id: row.conversation_id, contact_id: row.id })] : [],
  );
  return {
    contacts: indexBy<ContactRow, string>(found, contactKey),
    conversations: indexBy(conversations, conversationKey),
    waiting: new Set(found.flatMap(({ conversation_id, waits }) => (waits ? conversation_id : []))),
  };
}

export async function updateContacts({ sql }: Transaction, contacts: ContactRow[]): Promise<void> {
  if (contacts.length === 0) return;
  await sql`
    update contacts t set display_name = n.display_name, alias = n.alias, address = n.address
    from json_to_recordset(${rows(sql, contacts)}) n(id text, display_name text, alias text, address json)
    where t.id = any(array[n.id])`;
}

export async function updateConversations({ sql }: Transaction, conversations: ConversationRow[]): Promise<void> {
  if (conversations.length === 0) return;
  const changes = conversations.map((row) => {
    const { id, opted_in, blocked_at, last_inbound_at, thread, window_until, window_notice_at } = row;
    const wrote = last_inbound_at && iso(last_inbound_at);
    return { id, opted_in, blocked_at, last_inbound_at: wrote, thread, window_until, window_notice_at };
  });
  const updated = await sql`
    update conversations c set opted_in = n.opted_in and c.opted_out_at is null,
      blocked_at = n.blocked_at, last_inbound_at = n.last_inbound_at,
      thread = n.thread, window_until = n.window_until, window_notice_at = coalesce(n.window_notice_at, c.window_notice_at)
    from json_to_recordset(${rows(sql, changes)})
      n(id text, opted_in boolean, blocked_at timestamptz, last_inbound_at timestamptz, thread text,
        window_until timestamptz, window_notice_at timestamptz)
    where c.id = any(array[n.id])`;
  if (updated.count < changes.length) throw new Error("A contact was erased while their message was being stored");
}
