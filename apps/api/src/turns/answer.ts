import { lockConversation } from "@switchboard/core/conversations/conversations";
import { handOver } from "@switchboard/core/turns/hand-over";
import { actAsHolder } from "@switchboard/core/turns/lease";
import { presentTurns } from "@switchboard/core/turns/present";
import type { TurnRow } from "@switchboard/core/turns/rows";
import { answerInSilence } from "@switchboard/core/turns/sends";
import { publish } from "@switchboard/core/webhooks/publish";
import { errors } from "@switchboard/shared/contract/errors";
import { newId } from "@switchboard/shared/contract/ids";
import { sendsOfReply } from "@switchboard/shared/contract/send";
import { type Refusal, ServiceError } from "@switchboard/shared/contract/service-error";
import type { Turn, TurnAnswer } from "@switchboard/shared/contract/turns";
import { scopeKey } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import type * as v from "valibot";
import type { Call } from "../http/route.ts";

type AnswerCall = Call<unknown, v.InferOutput<typeof TurnAnswer>>;

/** Answers a turn, and gives it as it is then. One that has its answer already is given as it is. */
export async function answerTurn(call: AnswerCall): Promise<TurnRow> {
  const before = await getTurn(call);
  if (before.answer) return before;
  const hasReply = [call.body.reply ?? []].flat().length > 0;
  const refusal = await (hasReply ? sendReply(call, before) : endInSilence(call, before));
  // A repeat may have overtaken this request, and a silent gate may have committed all the same.
  const after = await getTurn(call);
  if (after.answer) return after;
  throw refusal ? new ServiceError(refusal) : errors.unavailable();
}

async function sendReply({ runtime, gate, caller, requestId, body }: AnswerCall, turn: TurnRow) {
  const sends = sendsOfReply({ ...body, turn: turn.id, ends_turn: true }, () => true);
  const answer = await gate.ask({
    scope: caller.scope,
    requestId,
    to: { conversation: turn.conversation_id },
    sends: sends.map((send) => ({ id: newId("msg", runtime.clock.now()), ...send })),
    terse: true,
  });
  return answer?.refusal;
}

function endInSilence({ runtime, caller, body }: AnswerCall, turn: TurnRow): Promise<Refusal | undefined> {
  return transact(runtime, async (tx) => {
    // With no message to follow, a hand-off takes effect at once.
    const handedOff = body.then_control === "human" ? await lockConversation(tx, turn.conversation_id) : undefined;
    const refused = await actAsHolder(tx, caller.scope, turn.id, (lease) => answerInSilence(lease, body.if_latest));
    if (handedOff && !refused) publish(tx, await handOver(tx, handedOff, "human"));
    return refused?.refusal;
  });
}

export async function getTurn({ turnReads, caller, id }: Call): Promise<TurnRow> {
  const turn = await turnReads.find(id);
  if (!turn || scopeKey(turn) !== scopeKey(caller.scope)) throw errors.notFound("turn");
  return turn;
}

export const present = async ({ sql, clock }: Runtime, turns: TurnRow[]) =>
  (await presentTurns(sql, turns, clock.now())).filter((turn) => turn !== undefined);

export async function presentOne({ turnReads }: Call, row: TurnRow): Promise<Turn> {
  const turn = await turnReads.present(row);
  if (!turn) throw errors.notFound("turn");
  return turn;
}
