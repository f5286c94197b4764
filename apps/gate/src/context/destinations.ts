import type { Channels } from "@switchboard/channels/channels";
import type { Addressed, Command } from "@switchboard/core/commands/command";
import type { ConversationRow } from "@switchboard/core/conversations/conversations";
import { type Addressee, findAddressed } from "@switchboard/core/conversations/starts";
import type { ContactRow } from "@switchboard/core/people/contacts";
import { readSenders, type SenderRow } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { extend, indexBy } from "@switchboard/shared/util/collections";
import { mode } from "../rules/rules.ts";

/** Rows that exist only if the start is accepted. */
export interface NewRows {
  contact?: ContactRow;
  conversation: ConversationRow;
}

export type Destination = Id<"conv"> | NewRows | ServiceError;

/** For each command: the conversation it names, the one it would begin, or why it can have neither. */
export async function findDestinations(
  tx: Transaction,
  channels: Channels,
  commands: Pick<Command, "scope" | "to">[],
): Promise<Destination[]> {
  const { sql, now } = tx;
  const senderIds = commands.flatMap(({ to }) => ("sender" in to ? to.sender : []));
  const senders = senderIds.length > 0 ? await readSenders(sql, senderIds) : undefined;
  const steps = commands.map(({ to, scope }, index) =>
    "sender" in to ? want(index, scope, to, senders?.get(to.sender), channels) : to.conversation,
  );
  const wanted = steps.filter((step): step is Addressee => typeof step === "object" && "index" in step);
  const found = await findAddressed(sql, wanted);
  const known = indexBy(found, ({ index }) => index);

  return steps.map((step) => {
    if (typeof step === "string" || step instanceof ServiceError) return step;
    const stored = known.get(step.index);
    if (stored?.conversation_id) return stored.conversation_id;
    const { app_id, livemode, channel, sender_id, address = {} } = step;
    const recipient = stored?.recipient ?? step.recipient;
    if (!recipient) return errors.notFound("contact on this sender's channel", "to.contact");
    const common = { app_id, livemode, channel, recipient, created_at: new Date(now) };
    const contact_id = stored?.contact_id ?? newId("ct", now);
    return {
      contact: stored ? undefined : { ...common, id: contact_id, address },
      conversation: {
        ...common,
        id: newId("conv", now),
        sender_id,
        contact_id,
        opted_in: false,
        admitted: true,
        thread: stored?.alias,
        kind: stored?.kind,
        title: stored?.kind && stored.display_name,
      },
    };
  });
}

function want(index: number, scope: Scope, to: Addressed, sender: SenderRow | undefined, channels: Channels) {
  if (!sender || (sender.app_id ?? scope.app_id) !== scope.app_id) return errors.notFound("sender", "sender");
  const refused = mode(scope, sender);
  if (refused) return refused;
  const wanted: Addressee = { index, ...scope, sender_id: sender.id, channel: sender.channel, contact_id: to.contact };
  if (to.address === undefined) return wanted;
  const person = channels.get(sender.channel).readAddress(to.address);
  if ("problem" in person) return errors.invalid("to.address", person.problem);
  const { recipient, address, spellings = [] } = person;
  return extend(wanted, { recipient, address, names: [recipient, ...spellings] });
}
