import type { Channels } from "@switchboard/channels/channels";
import type { Addressed, Command } from "@switchboard/core/commands/command";
import type { ConversationRow } from "@switchboard/core/conversations/conversations";
import {
  type ConversationFacts,
  type Destination,
  holdDestinations,
  readDestinations,
  type Wanted,
} from "@switchboard/core/conversations/facts";
import type { ContactRow } from "@switchboard/core/people/contacts";
import { readSenders, type SenderRow } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { type Scope, scopeKey, scopeOf } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { mode } from "../rules/rules.ts";

/** Rows that exist only if the start is accepted. */
export interface NewRows {
  contact?: ContactRow;
  conversation: ConversationRow;
}

export type Found = ConversationFacts & { newRows?: NewRows };

/** A sender's channel never changes, and tells how to read an address. Knowing it spares a send a round trip. */
const channelOf = new Map<Id<"snd">, SenderRow["channel"]>();

/** For each command: the conversation it names, the one it would begin, or why it can have neither. Also gives the senders. */
export async function findDestinations(tx: Transaction, channels: Channels, commands: Pick<Command, "scope" | "to">[]) {
  const unknown = commands.flatMap(({ to }) => ("sender" in to && !channelOf.has(to.sender) ? to.sender : []));
  if (unknown.length > 0)
    for (const [id, { channel }] of await readSenders(tx.sql, unknown)) channelOf.set(id, channel);

  const { found, senders } = await readDestinations(
    tx,
    commands.map(({ scope, to }) => want(scope, to, channels)),
  );
  const destinations = commands.map(({ scope, to }, index): Found | ServiceError => {
    const stored = found[index] as Destination;
    if ("sender" in to) return addressed(scope, to, senders.get(to.sender), stored, channels, tx.now);
    const { conversation } = stored;
    return conversation && scopeKey(conversation) === scopeKey(scope) ? conversation : errors.notFound("conversation");
  });
  const held = destinations.filter((it): it is Found => !(it instanceof ServiceError));
  holdDestinations(
    tx,
    held.flatMap(({ id, newRows }) => (newRows ? [] : id)),
    held.flatMap(({ contact_id, newRows }) => (newRows && !newRows.contact ? contact_id : [])),
  );
  return { destinations, senders };
}

function want({ app_id, livemode }: Scope, to: Command["to"], channels: Channels): Wanted {
  if (!("sender" in to)) return { conversation_id: to.conversation };
  const channel = channelOf.get(to.sender);
  const isOn = channel && channels.names.includes(channel);
  const person = isOn && to.address !== undefined ? channels.get(channel).readAddress(to.address) : undefined;
  const names = person && "recipient" in person ? [person.recipient, ...(person.spellings ?? [])] : undefined;
  return { app_id, livemode, sender_id: to.sender, channel, contact_id: to.contact, names };
}

function addressed(
  scope: Scope,
  to: Addressed,
  sender: SenderRow | undefined,
  { conversation: existing, contact }: Destination,
  channels: Channels,
  now: number,
): Found | ServiceError {
  if (!sender || (sender.app_id ?? scope.app_id) !== scope.app_id) return errors.notFound("sender", "sender");
  const refused = mode(scope, sender);
  if (refused || existing) return refused ?? (existing as Found);
  const person = to.address === undefined ? undefined : channels.get(sender.channel).readAddress(to.address);
  if (person && "problem" in person) return errors.invalid("to.address", person.problem);
  const recipient = contact?.recipient ?? person?.recipient;
  if (!recipient) return errors.notFound("contact on this sender's channel", "to.contact");

  const common = { ...scopeOf(scope), channel: sender.channel, recipient, created_at: new Date(now) };
  const contact_id = contact?.id ?? newId("ct", now);
  const conversation: ConversationRow = {
    ...common,
    id: newId("conv", now),
    sender_id: sender.id,
    contact_id,
    opted_in: false,
    admitted: true,
    thread: contact?.alias,
    kind: contact?.kind,
    title: contact?.kind && contact.display_name,
  };
  const newRows = {
    conversation,
    contact: contact ? undefined : { ...common, id: contact_id, address: person?.address ?? {} },
  };
  // A start comes with a key, which was checked a moment ago. The app is judged again before the call.
  return { ...conversation, app_status: "active", joined: false, has_written: false, newRows };
}
