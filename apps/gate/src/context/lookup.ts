import type { Channels } from "@switchboard/channels/channels";
import { lockAllowancesOf } from "@switchboard/core/access/allowances";
import type { Command } from "@switchboard/core/commands/command";
import { type ConversationFacts, lockFacts } from "@switchboard/core/conversations/facts";
import { findMerged } from "@switchboard/core/people/merged-ids";
import { readSenders } from "@switchboard/core/senders/senders";
import type { Lease } from "@switchboard/core/turns/lease";
import type { TurnState } from "@switchboard/core/turns/state";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { scopeKey } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { Facts } from "../rules/rule.ts";
import { lockBudgets } from "./budgets.ts";
import { findDestinations, type NewRows } from "./destinations.ts";

type Found = ConversationFacts & { allowance_id?: Id<"alw"> | null; newRows?: NewRows };

export type SendContext = Facts & { stale?: ServiceError; newRows?: NewRows; turnStates?: TurnState[]; lease?: Lease };

/** For each command, the facts that the rules go by, or why it has no conversation. Locks what it could spend. */
export async function loadContexts(
  tx: Transaction,
  channels: Channels,
  commands: Pick<Command, "scope" | "to">[],
): Promise<(SendContext | ServiceError)[]> {
  const { sql, now } = tx;
  const destinations = await findDestinations(tx, channels, commands);
  const ids = destinations.filter((destination) => typeof destination === "string");
  const [stored, usualSenders] = await lockFacts(tx, ids);
  const byId = indexBy(stored, ({ id }) => id);
  const missing = ids.filter((id) => !byId.has(id));
  const merged = missing.length > 0 ? await findMerged(sql, missing) : undefined;
  if (merged?.size) {
    const redirected = commands.map(({ scope, to }, index) => {
      const destination = destinations[index];
      const conversation = typeof destination === "string" && (merged.get(destination) as Id<"conv"> | undefined);
      return { scope, to: conversation ? { conversation } : to };
    });
    return loadContexts(tx, channels, redirected);
  }

  const found = destinations.map((destination, index): Found | ServiceError => {
    if (destination instanceof ServiceError) return destination;
    if (typeof destination !== "string") {
      // A start comes with a key, which was checked a moment ago. The app is judged again before the call.
      return {
        ...destination.conversation,
        app_status: "active",
        joined: false,
        has_written: false,
        newRows: destination,
      };
    }
    const conversation = byId.get(destination);
    const scope = commands[index]?.scope;
    return conversation && scope && scopeKey(conversation) === scopeKey(scope)
      ? conversation
      : errors.notFound("conversation");
  });
  const isFound = (step: Found | ServiceError): step is Found => !(step instanceof ServiceError);
  const conversations = found.filter(isFound);
  const starting = conversations.filter(({ livemode, has_written }) => livemode && !has_written);

  const starts = await lockBudgets(tx, channels, starting);
  const [senders, allowances] = await Promise.all([
    // A start locks its sender, and must go by what it is then.
    starting.length > 0 || conversations.some(({ newRows }) => newRows)
      ? readSenders(
          sql,
          conversations.map(({ sender_id }) => sender_id),
        )
      : indexBy(usualSenders, ({ id }) => id),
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
