import type { Channels } from "@switchboard/channels/channels";
import { contactsAt } from "@switchboard/core/people/addresses";
import type { Addressed, Command } from "@switchboard/shared/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { ContactRow, ConversationRow } from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import type { Scope } from "@switchboard/shared/store/scope";
import type { SenderRow } from "@switchboard/shared/store/senders";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { extend, indexBy } from "@switchboard/shared/util/collections";
import { readSenders } from "../route.ts";
import { mode } from "../rules/mode.ts";

/** Rows that exist only if the start is accepted. */
export interface Unborn {
  contact?: ContactRow;
  conversation: ConversationRow;
}

export type Destination = Id<"conv"> | Unborn | ServiceError;

interface Wanted extends Scope {
  index: number;
  sender_id: Id<"snd">;
  channel: SenderRow["channel"];
  contact_id?: Id<"ct">;
  recipient?: string;
  /** Every way in which the channel may spell it. */
  names?: string[];
  address?: ContactRow["address"];
}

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
  const wanted = steps.filter((step): step is Wanted => typeof step === "object" && "index" in step);
  // A person can be several contacts, as WhatsApp gives each business its own user id. The one that this sender knows wins.
  // No index serves `is not distinct from`, which keeps a young table's plan off the indexes by app and sender.
  const found =
    wanted.length === 0
      ? []
      : await sql<
          {
            index: number;
            contact_id: Id<"ct">;
            recipient: string;
            alias: string | null;
            conversation_id: Id<"conv"> | null;
          }[]
        >`
          select w.index, t.id as contact_id, t.recipient, t.alias, c.id as conversation_id
          from json_to_recordset(${rows(sql, wanted)})
            w(index integer, app_id text, livemode boolean, sender_id text, channel text, contact_id text, names text[])
          join lateral (
            select id, recipient, alias from contacts
            where id = any(array(${contactsAt(sql, sql`w.names`)})
                || coalesce((select into_id from merged_ids where id = w.contact_id), w.contact_id))
              and (app_id, livemode, channel) is not distinct from (w.app_id, w.livemode, w.channel)
            order by (select true from conversations where contact_id = contacts.id and sender_id is not distinct from w.sender_id),
              address ->> 'user_id' is null, id desc limit 1
            for key share) t on true
          left join lateral (
            select id from conversations where contact_id = t.id and sender_id is not distinct from w.sender_id limit 1
          ) c on true`;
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
      },
    };
  });
}

function want(index: number, scope: Scope, to: Addressed, sender: SenderRow | undefined, channels: Channels) {
  if (!sender || (sender.app_id ?? scope.app_id) !== scope.app_id) return errors.notFound("sender", "sender");
  const refused = mode(scope, sender);
  if (refused) return refused;
  const wanted: Wanted = { index, ...scope, sender_id: sender.id, channel: sender.channel, contact_id: to.contact };
  if (to.address === undefined) return wanted;
  const person = channels.get(sender.channel).readAddress(to.address);
  if ("problem" in person) return errors.invalid("to.address", person.problem);
  const { recipient, address, spellings = [] } = person;
  return extend(wanted, { recipient, address, names: [recipient, ...spellings] });
}
