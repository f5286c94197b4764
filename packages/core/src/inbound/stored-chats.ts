import type { Person } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import { rows } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { scopeKey } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy, indexBy, uniqueBy } from "@switchboard/shared/util/collections";
import { readOptOutWords } from "../conversations/consent.ts";
import type { ConversationRow } from "../conversations/conversations.ts";
import { conversationWith } from "../conversations/conversations.ts";
import { inboundLaneOf, laneExists } from "../lanes/queries.ts";
import type { ContactRow } from "../people/contacts.ts";
import { lockTakers } from "../turns/store.ts";
import type { Routed } from "./arrival.ts";

// Reads and locks the contacts and conversations that some arrivals name.

/** A person or a group, as one sender of one app knows them. `topic` is '' for the chat itself. */
export type Address = Scope &
  Pick<ContactRow, "channel" | "recipient"> & { sender_id: Id<"snd">; topic?: string | null };

export const contactKey = (row: Omit<Address, "sender_id">) => `${scopeKey(row)}/${row.channel}/${row.recipient}`;
export const conversationKey = (row: Address) => `${contactKey(row)}/${row.sender_id}/${row.topic ?? ""}`;

export function addressOf({ scope, lease }: Routed, { recipient }: Person, topic?: string): Address {
  return {
    app_id: scope.app_id,
    livemode: scope.livemode,
    channel: lease.channel,
    recipient,
    sender_id: lease.sender_id,
    topic,
  };
}

/** The members that an arrival names, who need contacts but no conversations. */
function membersOf({ inbound }: Routed): Person[] {
  return inbound.kind === "members" ? [...inbound.joined, ...inbound.left] : inbound.author ? [inbound.author] : [];
}

export type StoredChats = Awaited<ReturnType<typeof findChats>>;

/** All that storing ordinary messages needs to know, in one round trip. The locks keep the people from being erased meanwhile. */
export async function findChats(tx: Transaction, arrivals: Routed[]) {
  const { sql } = tx;
  const chatOf = (it: Routed) => addressOf(it, it.inbound.person, it.inbound.topic?.id ?? "");
  const own = [...groupBy(arrivals, (it) => conversationKey(chatOf(it))).values()].map((some) =>
    Object.assign(chatOf(some[0]), {
      ids: some.flatMap(({ inbound }) => ("channelMessageId" in inbound ? inbound.channelMessageId : [])),
    }),
  );
  const parents = arrivals.flatMap((it) => (it.inbound.topic ? addressOf(it, it.inbound.person, "") : []));
  const members = arrivals.flatMap((it) => membersOf(it).map((member) => addressOf(it, member)));
  const addresses = [...uniqueBy([...parents, ...own], conversationKey), ...uniqueBy(members, contactKey)];
  type Found = ContactRow & {
    sender_id: Id<"snd">;
    conversation_id: Id<"conv"> | null;
    waits: boolean;
    repeats: boolean;
  } & Pick<ConversationRow, "opted_in" | "topic">;
  // No index serves `is not distinct from`, which keeps a young table's plan off the indexes by app and sender.
  // The inbound lane needs no lock: only this sender's poller adds to it, and a deleted lane has no pending items.
  const finding = tx.send(sql<Found[]>`
    select t.*, a.sender_id, c.id as conversation_id, c.opted_in, c.opted_out_at, c.blocked_at, c.last_inbound_at, c.thread,
      c.window_until, c.title, c.topic, c.parent_id, c.engaged, c.addressed_album, c.unheard_at, c.unheard_reason,
      ${laneExists(sql, inboundLaneOf(sql, sql`c.id`))} as waits,
      exists (
        select from messages where channel_message_id is not null
          and conversation_id || '/' || channel_message_id = any(array(select c.id || '/' || unnest(a.ids)))) as repeats
    from json_to_recordset(${rows(sql, addresses)})
      a(app_id text, livemode boolean, channel text, recipient text, sender_id text, topic text, ids text[])
    cross join lateral (
      select * from contacts where recipient = a.recipient
        and (app_id, livemode, channel) is not distinct from (a.app_id, a.livemode, a.channel) limit 1 for key share) t
    left join lateral (${conversationWith(sql, sql`t.id`, sql`a.sender_id`, sql`a.topic`)} for no key update) c on true`);
  const [[found], takers, isOptOutWord] = await Promise.all([
    finding,
    lockTakers(tx, addresses),
    readOptOutWords(
      tx,
      addresses.map(({ app_id }) => app_id),
    ),
  ]);
  const conversations = found.flatMap((row): ConversationRow[] =>
    row.conversation_id ? [Object.assign({}, row, { id: row.conversation_id, contact_id: row.id })] : [],
  );
  return {
    hasRepeats: found.some(({ repeats }) => repeats),
    takers,
    isOptOutWord,
    contacts: indexBy<ContactRow, string>(found, contactKey),
    conversations: indexBy(conversations, conversationKey),
    waiting: new Set(found.flatMap(({ conversation_id, waits }) => (waits ? conversation_id : []))),
  };
}
