import { readLeases } from "@switchboard/core/turns/lease";
import {
  checkTurn,
  guardOf,
  isStaffReply,
  recordAccepted,
  recordRefused,
  settleAll,
} from "@switchboard/core/turns/sends";
import { lockStates, saveStates, wakeDeliveries } from "@switchboard/core/turns/store";
import type { Command } from "@switchboard/shared/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { control } from "../rules/rules.ts";
import type { Situation } from "./lookup.ts";
import type { Verdict } from "./verdict.ts";

/**
 * Locks the turn state of each conversation where a command names a turn or is staff's, and notes it on the situation.
 * Gives the commands with a turn's defaults filled in. The pieces of a reply all name the same turn.
 */
export async function lockTurns(
  tx: Transaction,
  commands: Command[],
  situations: (Situation | ServiceError)[],
): Promise<Command[]> {
  const concerned = commands.flatMap(({ sends: [send] }, index) => {
    const situation = situations[index];
    if (!situation || situation instanceof ServiceError || situation.unborn) return [];
    return send?.turn || send?.author === "human" ? { situation, index, turn: send.turn } : [];
  });
  if (concerned.length === 0) return commands;
  const states = await lockStates(
    tx,
    concerned.map(({ situation }) => situation.route),
  );
  const leases = await readLeases(
    tx,
    states,
    concerned.flatMap(({ turn }) => turn ?? []),
  );
  const filled = [...commands];
  for (const { situation, index, turn } of concerned) {
    const [lease, command] = [leases.get(turn ?? ""), commands[index]];
    situation.turnState = states.get(situation.route.id);
    if (!command || lease?.turn.conversation_id !== situation.route.id) continue;
    situation.lease = lease;
    const sends = command.sends.map((send) => {
      const if_latest = send.if_latest === false ? false : guardOf(lease, send);
      return { ...send, if_latest, fallback: send.fallback ?? ("auto" as const) };
    });
    filled[index] = { ...command, sends };
  }
  return filled;
}

/** Why the turn that a command names, or fails to name, refuses it. */
export function turnRule({ sends: [send] }: Command, situation: Situation): ServiceError | undefined {
  const { lease, now } = situation;
  if (!send?.turn) {
    if (send?.ends_turn) return errors.invalid("ends_turn", "needs `turn`", "Name the turn that this send answers.");
    if (send?.if_latest !== true) return undefined;
    return errors.invalid("if_latest", "must be a message's id, unless the send has `turn`");
  }
  if (!lease) return errors.notFound("turn in this conversation", "turn");
  return (lease.turn.status === "taken_over" ? control(situation, send) : undefined) ?? checkTurn(lease, send, now);
}

/** Writes what the verdicts do to turns: an answer commits with the end of its turn. */
export async function storeTurns(tx: Transaction, verdicts: Verdict[]): Promise<void> {
  const byStaff = verdicts.flatMap(({ situation, messages }) =>
    situation?.turnState && messages.some(isStaffReply) ? situation.turnState : [],
  );
  const leases = verdicts.flatMap(({ command: { sends, replyKey }, situation, messages, refusal }) => {
    const [lease, send] = [situation?.lease, sends[0]];
    if (!lease || !send) return [];
    const ids = messages.map(({ id }) => id);
    if (ids.length > 0) recordAccepted(lease, ids, send);
    else recordRefused(lease, refusal?.channel_code, send, tx.now);
    // A webhook's reply is offered by whoever then ends its delivery.
    return lease.state.changedTurns.size > 0 ? { ...lease, endsDelivery: !replyKey } : [];
  });
  if (byStaff.length > 0) await settleAll(tx.sql, byStaff);
  saveStates(tx, [...byStaff, ...leases.map(({ state }) => state)]);
  await wakeDeliveries(
    tx,
    leases.flatMap(({ turn, endsDelivery }) => (endsDelivery ? turn : [])),
  );
}
