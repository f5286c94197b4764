import type { Person } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import { withDates } from "@switchboard/shared/postgres/functions";
import { type Scope, scopeKey } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy, indexBy, uniqueBy } from "@switchboard/shared/util/collections";
import { readAppSettings } from "../access/apps.ts";
import type { ConversationRow } from "../conversations/conversations.ts";
import type { ContactRow } from "../people/contacts.ts";
import { holdNonTakers, readTakers, type StoredState } from "../turns/store.ts";
import { type Routed, referenceOf } from "./arrival.ts";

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

interface Found {
  index: number;
  version: string;
  contact: ContactRow;
  conversation: ConversationRow | null;
  state: StoredState | null;
  waits: boolean | null;
  sending: boolean | null;
  repeats: boolean | null;
  offers: boolean | null;
}

export type StoredChats = Awaited<ReturnType<typeof findChats>>;

/** All that storing ordinary messages needs to know, in one read. Whoever goes by it must `hold` it. */
export async function findChats(tx: Transaction, arrivals: Routed[]) {
  const chatOf = (it: Routed) => addressOf(it, it.inbound.person, it.inbound.topic?.id ?? "");
  const own = [...groupBy(arrivals, (it) => conversationKey(chatOf(it))).values()].map((some) =>
    Object.assign(chatOf(some[0]), {
      ids: some.flatMap(({ inbound }) => ("channelMessageId" in inbound ? inbound.channelMessageId : [])),
      chooses: some.some(({ inbound }) => inbound.kind === "message" && inbound.choice) || undefined,
      refers: some.some(({ inbound }) => referenceOf(inbound)) || undefined,
    }),
  );
  const parents = arrivals.flatMap((it) => (it.inbound.topic ? addressOf(it, it.inbound.person, "") : []));
  const members = arrivals.flatMap((it) => membersOf(it).map((member) => addressOf(it, member)));
  const addresses = [...uniqueBy([...parents, ...own], conversationKey), ...uniqueBy(members, contactKey)].map(
    (address, index): Address & { index: number; version?: string } => Object.assign(address, { index }),
  );

  // A second try must not fail as the first did.
  if (!tx.assumes) tx.write("lock_chats", addresses, false);
  const appIds = addresses.map(({ app_id }) => app_id);
  const [found, takers, apps] = await Promise.all([
    tx.read<Found[]>("find_chats", addresses),
    readTakers(tx, addresses),
    readAppSettings(tx, appIds),
  ]);
  for (const { index, version } of found) Object.assign(addresses[index] as object, { version });
  return {
    /** Locks the rows, and checks that they are as they were read. That keeps the people from being erased meanwhile. */
    hold() {
      tx.write("lock_chats", addresses, true);
      holdNonTakers(tx, addresses, takers);
    },
    hints: { noRepeats: !found.some(({ repeats }) => repeats), noMenus: !found.some(({ offers }) => offers) },
    takers,
    states: found.flatMap(({ state }) => state ?? []),
    apps,
    contacts: indexBy(
      found.map(({ contact }) => withDates(contact)),
      contactKey,
    ),
    conversations: indexBy(
      found.flatMap(({ conversation }) => withDates(conversation) ?? []),
      conversationKey,
    ),
    waiting: new Set(
      found.flatMap(({ conversation, waits, sending }) => ((waits || sending) && conversation?.id) || []),
    ),
  };
}
