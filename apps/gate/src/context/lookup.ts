import type { Channels } from "@switchboard/channels/channels";
import { lockAllowancesOf } from "@switchboard/core/access/allowances";
import type { Command } from "@switchboard/core/commands/command";
import { readSenders } from "@switchboard/core/senders/senders";
import type { Lease } from "@switchboard/core/turns/lease";
import type { TurnState } from "@switchboard/core/turns/state";
import { errors } from "@switchboard/shared/contract/errors";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { Facts } from "../rules/rule.ts";
import { lockBudgets } from "./budgets.ts";
import { type Found, findDestinations, type NewRows } from "./destinations.ts";

export type SendContext = Facts & {
  stale?: ServiceError;
  newRows?: NewRows;
  turnStates?: TurnState[];
  lease?: Lease;
  /** The person's latest message, where the send's turn shows that. */
  latest?: string | null;
};

/** For each command, the facts that the rules go by, or why it has no conversation. Locks what it could spend. */
export async function loadContexts(
  tx: Transaction,
  channels: Channels,
  commands: Pick<Command, "scope" | "to">[],
): Promise<(SendContext | ServiceError)[]> {
  const { sql, now } = tx;
  const { destinations: found, senders: usualSenders } = await findDestinations(tx, channels, commands);
  const isFound = (step: Found | ServiceError): step is Found => !(step instanceof ServiceError);
  const conversations = found.filter(isFound);
  const starting = conversations.filter(({ livemode, has_written }) => livemode && !has_written);

  const starts = await lockBudgets(tx, channels, starting);
  const [senders, allowances] = await Promise.all([
    // A start locks its sender, and must go by what it is then.
    starting.length > 0
      ? readSenders(
          sql,
          conversations.map(({ sender_id }) => sender_id),
        )
      : usualSenders,
    lockAllowancesOf(sql, conversations),
  ]);

  return found.map((conversation) => {
    if (!isFound(conversation)) return conversation;
    const sender = senders.get(conversation.sender_id);
    if (!sender) return errors.notFound("sender");
    const allowance = conversation.allowance_id ? allowances.get(conversation.allowance_id) : undefined;
    return {
      now,
      conversation,
      sender,
      traits: channels.get(sender.channel).traits,
      allowance,
      start: starts.get(conversation),
      newRows: conversation.newRows,
    };
  });
}
