// A webhook's reply, whether it came in the answer to the delivery or in its ack.

import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import { isPassing, type Refusal } from "@switchboard/shared/contract/service-error";
import { scopeOf } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import type { GateClient } from "../commands/client.ts";
import { holds, withLease } from "./lease.ts";
import { type MessageDelivery, type OpenTurn, wasAnswered } from "./push.ts";
import { findTurn, type TurnRow } from "./rows.ts";
import { answerInSilence } from "./sends.ts";

export interface Reply {
  requestId: Id<"req">;
  sends: Send[];
  /** Whether it asked not to count if the person has written since. */
  ifLatest?: boolean;
  /** Why the endpoint's answer could not be read as a reply. */
  invalid?: Refusal;
  /** The endpoint's `ack_timeout_seconds`, if it holds turns. */
  leaseSeconds?: number | null;
}

export interface Offered {
  sent: boolean;
  /** One that is passing leaves everything as it was, and the reply is to be offered again. */
  refusal?: Refusal;
}

/** Offers a reply to the gate, once per event and endpoint. On an endpoint that holds turns, it ends the turn. */
export async function offerReply(
  { runtime, gate, openTurn }: { runtime: Runtime; gate: GateClient; openTurn: OpenTurn },
  delivery: MessageDelivery,
  reply: Reply,
): Promise<Offered> {
  const { sends, leaseSeconds } = reply;
  if (!leaseSeconds) return sends.length > 0 ? askGate(runtime, gate, delivery, reply) : { sent: false };

  if (sends.length === 0) {
    // Silence from an agent that had no turn, or lost it to staff, says nothing of the messages.
    const had = delivery.turn_id && (await findTurn(runtime.sql, delivery, delivery.turn_id));
    if (!had || had.status === "taken_over") return { sent: false };
  }
  // A reply counts even after its turn has run out of time, as long as no other has taken the messages.
  const { turn, retryAt } = await openTurn({ delivery, leaseSeconds, keep: true });
  if (!turn) {
    if (sends.length === 0 || (await wasAnswered(runtime.sql, delivery))) return { sent: false };
    return retryAt ? { sent: false, refusal: errors.unavailable().refusal } : askGate(runtime, gate, delivery, reply);
  }
  const offered: Offered = sends.length > 0 ? await askGate(runtime, gate, delivery, reply, turn) : { sent: false };
  // The lease ran out while the gate was slow. That is our trouble, and the next offer gets a new turn.
  if (offered.refusal?.channel_code === "turn_ended") return { sent: false, refusal: errors.unavailable().refusal };
  if (offered.sent || (offered.refusal && isPassing(offered.refusal))) return offered;

  // The delivery ends here, so its turn cannot stay open for another try.
  const failure = offered.refusal ?? reply.invalid;
  await transact(runtime, (tx) =>
    withLease(tx, turn, turn.id, (lease) => {
      if (failure && holds(lease)) lease.state.fail(lease.turn, failure.message);
      else if (!failure) answerInSilence(lease, reply.ifLatest ?? false);
    }),
  );
  return offered;
}

async function askGate({ clock }: Runtime, gate: GateClient, delivery: MessageDelivery, reply: Reply, turn?: TurnRow) {
  const key = `${delivery.event_id}/${delivery.endpoint_id}`;
  const answer = await gate.ask({
    scope: scopeOf(delivery),
    requestId: reply.requestId,
    to: { conversation: delivery.conversation_id },
    sends: reply.sends.map((send) => ({
      id: newId("msg", clock.now()),
      ...send,
      ...(turn && { turn: turn.id, ends_turn: true, if_latest: send.if_latest ?? false }),
    })),
    // Before a hand-back, the event may have had a reply that never left.
    replyKey: turn?.reason === "handed_back" ? `${key}/${turn.id}` : key,
    terse: true,
  });
  if (!answer) return { sent: false, refusal: errors.gateSilent().refusal };
  const { refusal } = answer;
  // The conversation exists, so its channel was on: a gate lacks a setting, and the reply waits for one that has it.
  if (refusal?.type === "not_implemented" && refusal.param === "channel") {
    return { sent: false, refusal: { ...errors.unavailable().refusal, message: refusal.message, retry_after: 5 } };
  }
  return { sent: answer.accepted === true, refusal };
}
