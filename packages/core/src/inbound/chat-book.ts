import type { InboundMembers, Person, Topic } from "@switchboard/channels/inbound";
import { newId } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { PendingQuery, Row } from "postgres";
import { type ConversationRow, insertConversations, updateConversations } from "../conversations/conversations.ts";
import { type ContactRow, insertContacts, updateContacts } from "../people/contacts.ts";
import { addParticipants, keepOnlyParticipants, type Participant, removeParticipants } from "../people/participants.ts";
import { idsOf } from "../retention/hooks.ts";
import type { Routed } from "./arrival.ts";
import { addressOf, contactKey, conversationKey, type StoredChats } from "./stored-chats.ts";

/** The contacts and conversations of one batch. It changes them in memory, and `save` writes what is new or changed. */
export class ChatBook {
  readonly #tx: Transaction;
  readonly #contacts: StoredChats["contacts"];
  readonly #conversations: StoredChats["conversations"];
  readonly #fresh = new Set<ContactRow | ConversationRow>();
  readonly #renamed = new Set<ContactRow>();
  readonly #changed = new Set<ConversationRow>();
  readonly #participants = new Map<string, Participant>();
  readonly #departures: PendingQuery<Row[]>[] = [];

  constructor(tx: Transaction, contacts: StoredChats["contacts"], conversations: StoredChats["conversations"]) {
    this.#tx = tx;
    this.#contacts = contacts;
    this.#conversations = conversations;
  }

  /** Whether the arrival's conversation exists. */
  has(arrival: Routed): boolean {
    return this.#conversations.has(
      conversationKey(addressOf(arrival, arrival.inbound.person, arrival.inbound.topic?.id)),
    );
  }

  find(arrival: Routed, person: Person): ContactRow | undefined {
    return this.#contacts.get(contactKey(addressOf(arrival, person)));
  }

  contact(arrival: Routed, person: Person): ContactRow {
    const known = this.find(arrival, person);
    const profile = profileOf(person, known);
    if (known) {
      const isSame =
        JSON.stringify([known.display_name, known.alias, known.address]) === JSON.stringify(Object.values(profile));
      if (!isSame) this.#renamed.add(Object.assign(known, profile));
      return known;
    }
    const { now } = this.#tx;
    const kind = person.isGroup ? "group" : undefined;
    const contact: ContactRow = {
      id: newId("ct", now),
      ...addressOf(arrival, person),
      ...profile,
      kind,
      is_bot: person.isBot,
      created_at: new Date(now),
    };
    this.#contacts.set(contactKey(contact), contact);
    this.#fresh.add(contact);
    return contact;
  }

  /** A topic's chat has a conversation too, even if nobody writes there. */
  conversation(arrival: Routed, contact: ContactRow, topic?: Topic): ConversationRow {
    const parent = topic && this.conversation(arrival, contact);
    const address = addressOf(arrival, arrival.inbound.person, topic?.id);
    const title = topic ? topic.title : contact.kind && contact.display_name;
    const known = this.#conversations.get(conversationKey(address));
    if (known) {
      // A message may know only the name that its topic was made with.
      const isNewer = !topic || !known.title || arrival.inbound.kind === "changed";
      if (title && title !== known.title && isNewer) this.change(known, { title });
      return known;
    }
    const { now } = this.#tx;
    const conversation: ConversationRow = {
      id: newId("conv", now),
      ...address,
      contact_id: contact.id,
      kind: contact.kind,
      title,
      parent_id: parent?.id,
      opted_in: !parent?.opted_out_at,
      opted_out_at: parent?.opted_out_at,
      created_at: new Date(now),
    };
    this.#conversations.set(conversationKey(address), conversation);
    this.#fresh.add(conversation);
    this.#changed.add(conversation);
    return conversation;
  }

  change(conversation: ConversationRow, change: Partial<ConversationRow>): void {
    this.#changed.add(Object.assign(conversation, change));
  }

  /** The contact of someone who is in a group. An anonymous admin writes as the group itself. */
  member(arrival: Routed, group: ContactRow, person: Person): ContactRow {
    const contact = this.contact(arrival, person);
    if (!contact.kind)
      this.#participants.set(`${group.id}/${contact.id}`, { group_id: group.id, contact_id: contact.id });
    return contact;
  }

  roster(arrival: Routed, group: ContactRow, { joined, left, isWhole }: InboundMembers): void {
    const { sql } = this.#tx;
    const present = idsOf(joined.map((person) => this.member(arrival, group, person)));
    const gone = left.flatMap((person) => this.find(arrival, person)?.id ?? []);
    for (const [key, { group_id, contact_id }] of this.#participants) {
      if (group_id === group.id && (isWhole ? !present.includes(contact_id) : gone.includes(contact_id)))
        this.#participants.delete(key);
    }
    this.#departures.push(
      isWhole ? keepOnlyParticipants(sql, group.id, present) : removeParticipants(sql, group.id, gone),
    );
  }

  save(): void {
    const tx = this.#tx;
    const isFresh = (row: ContactRow | ConversationRow) => this.#fresh.has(row);
    insertContacts(tx, [...this.#contacts.values()].filter(isFresh));
    insertConversations(tx, [...this.#changed].filter(isFresh));
    updateConversations(
      tx,
      [...this.#changed].filter((row) => !isFresh(row)),
    );
    tx.send(
      updateContacts(tx, [...this.#renamed]),
      ...this.#departures,
      addParticipants(tx.sql, [...this.#participants.values()]),
    );
  }
}

/** A channel that has aliases may leave out of one message what it said in another. */
function profileOf({ displayName, alias, address }: Person, known: ContactRow | undefined) {
  return {
    display_name: displayName ?? known?.display_name ?? null,
    alias: alias ?? known?.alias ?? null,
    address: known?.alias
      ? { ...known.address, ...Object.fromEntries(Object.entries(address).filter(([, it]) => it)) }
      : address,
  };
}
