import type { Command } from "@switchboard/core/commands/command";
import { checkLatest } from "@switchboard/core/messages/latest";
import { readLeases } from "@switchboard/core/turns/lease";
import {
  checkTurn,
  guardOf,
  isStaffReply,
  recordAccepted,
  recordRefused,
  settleAll,
} from "@switchboard/core/turns/sends";
import {
  lockStates,
  type NamedTurn,
  readTurnStates,
  saveStates,
  statesIn,
  wakeDeliveries,
} from "@switchboard/core/turns/store";
import { errors } from "@switchboard/shared/contract/errors";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { SendContext } from "../context/lookup.ts";
import { control } from "../rules/rules.ts";
import type { Verdict } from "./verdict.ts";

export const readNamedTurns = (tx: Transaction, commands: Command[]) =>
  readTurnStates(
    tx,
    commands.flatMap(({ sends }) => sends[0]?.turn ?? []),
  );

/**
 * Locks the turn state of each conversation where a command names a turn or is staff's, and notes it on the context.
 * Gives the commands with a turn's defaults filled in. The pieces of a reply all name the same turn.
 */
export async function lockTurns(
  tx: Transaction,
  commands: Command[],
  contexts: (SendContext | ServiceError)[],
  named: NamedTurn[],
): Promise<Command[]> {
  const byId = indexBy(named, ({ id }) => id as string);
  const concerned = commands.flatMap(({ sends: [send] }, index) => {
    const context = contexts[index];
    if (!context || context instanceof ServiceError || context.newRows) return [];
    const found = byId.get(send?.turn ?? "");
    const own = found?.stored.row.conversation_id === context.conversation.id ? found : undefined;
    return own || send?.author === "human" ? { context, index, own } : [];
  });
  if (concerned.length === 0) return commands;
  // In a group a turn concerns its writer alone, and staff's reply concerns everyone.
  const states = await lockStates(
    tx,
    concerned.map(({ context, own }) => ({ ...context.conversation, writer: own?.stored.row.writer })),
    concerned.flatMap(({ own }) => own?.stored ?? []),
  );
  const leases = await readLeases(
    tx,
    states,
    concerned.flatMap(({ own }) => own?.id ?? []),
  );
  const filled = [...commands];
  for (const { context, index, own } of concerned) {
    const [lease, command] = [leases.get(own?.id ?? ""), commands[index]];
    context.turnStates = statesIn(states, context.conversation.id);
    if (!command || lease?.turn.conversation_id !== context.conversation.id) continue;
    context.lease = lease;
    // The state notes each message as it is stored. That leaves only one that still waits for a download.
    if (tx.assumes && !lease.state.row.heard_at && !own?.downloading && lease.turn.status === "open")
      context.latest = lease.turn.latest_message;
    const sends = command.sends.map((send) => {
      const if_latest = send.if_latest === false ? false : guardOf(lease, send);
      return { ...send, if_latest, fallback: send.fallback ?? ("auto" as const) };
    });
    filled[index] = { ...command, sends };
  }
  return filled;
}

/** Why the turn that a command names, or fails to name, refuses it. */
export function turnRule({ sends: [send] }: Command, context: SendContext): ServiceError | undefined {
  const { lease } = context;
  if (!send?.turn) {
    if (send?.ends_turn) return errors.invalid("ends_turn", "needs `turn`", "Name the turn that this send answers.");
    if (send?.if_latest !== true) return undefined;
    return errors.invalid("if_latest", "must be a message's id, unless the send has `turn`");
  }
  if (!lease) return errors.notFound("turn in this conversation", "turn");
  return (lease.turn.status === "taken_over" ? control(context, send) : undefined) ?? checkTurn(lease, send);
}

/** Writes what the verdicts do to turns: an answer commits with the end of its turn. */
export async function storeTurns(tx: Transaction, verdicts: Verdict[]): Promise<void> {
  const byStaff = verdicts.flatMap(({ context, messages }) =>
    context?.turnStates && messages.some(isStaffReply) ? context.turnStates : [],
  );
  const leases = verdicts.flatMap(({ command: { sends, replyKey }, context, messages, refusal }) => {
    const [lease, send] = [context?.lease, sends[0]];
    if (!lease || !send) return [];
    const ids = messages.map(({ id }) => id);
    if (ids.length > 0) recordAccepted(lease, ids, send);
    else recordRefused(lease, refusal?.channel_code, send);
    // For a webhook's reply the caller ends the delivery. Otherwise the gate must wake it.
    return lease.state.changedTurns.size > 0 ? { ...lease, endsDelivery: !replyKey } : [];
  });
  if (byStaff.length > 0) await settleAll(tx.sql, byStaff);
  saveStates(tx, [...byStaff, ...leases.map(({ state }) => state)]);
  wakeDeliveries(
    tx,
    leases.flatMap(({ turn, endsDelivery }) => (endsDelivery ? turn : [])),
  );
}

/** Marks the contexts whose command has an `if_latest` that does not hold. It costs a query only where no turn shows the answer. */
export async function markSuperseded(tx: Transaction, commands: Command[], contexts: (SendContext | ServiceError)[]) {
  const named = commands.flatMap(({ sends }, index) => {
    // The pieces of a reply all answer the same message.
    const [message, context] = [sends[0]?.if_latest, contexts[index]];
    if (typeof message !== "string" || !context || context instanceof ServiceError) return [];
    if (message === context.latest) return [];
    return { context, conversation: context.conversation, message };
  });
  const breaches = await checkLatest(tx, named);
  for (const [index, { context }] of named.entries()) context.stale = breaches[index];
}
