import type { Answer, Command } from "@switchboard/core/commands/command";
import { answerRepeat, findRecords, recordKey } from "@switchboard/core/idempotency/records";
import { abandonId, findMessage, toMessage } from "@switchboard/core/messages/messages";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { extend } from "@switchboard/shared/util/collections";
import { signed } from "../auth/keys.ts";
import { type Call, Prepared } from "../http/route.ts";
import { apiMetrics } from "../metrics.ts";

type Submitter = Pick<Call, "runtime" | "gate" | "caller" | "requestId" | "idempotency">;

/** Hands one send to the gate. Gives the queued message or a replayed answer, or throws the refusal. */
export async function submitSend(call: Submitter, to: Command["to"], send: Send): Promise<Prepared> {
  const { runtime, gate, caller, requestId, idempotency } = call;
  const id = newId("msg", runtime.clock.now());
  const command = { scope: caller.scope, requestId, to, sends: [extend(signed(caller, send), { id })], idempotency };
  apiMetrics(runtime).submitted(requestId, caller.scope.app_id, id);
  const { messages, refusal, replay } =
    (await gate.ask(command)) ??
    (await giveUp(runtime, command, id).catch(() => {
      throw errors.outcomeOpen(id);
    }));
  if (replay) return new Prepared(replay.body, replay.status, true);
  if (messages[0]) return new Prepared(JSON.stringify(messages[0]), 202);
  throw refusal ? new ServiceError(refusal) : errors.gateSilent();
}

/** Races the gate for the message's primary key. If we win, no late gate can accept; if not, it has. */
async function giveUp({ sql, clock }: Runtime, { scope, idempotency }: Command, id: Id<"msg">): Promise<Answer> {
  const now = clock.now();
  await abandonId(sql, scope, id, now);
  const accepted = await findMessage(sql, scope, id);
  if (accepted) return { messages: [toMessage(accepted)] };
  if (!idempotency) return { messages: [] };
  // "Not accepted" would be the wrong thing to tell the repeat of a send that was.
  const key = { ...scope, key: idempotency.key };
  const first = (await findRecords(sql, [key], now)).get(recordKey(key));
  return { messages: [], ...(first && answerRepeat(first, idempotency.fingerprint)) };
}
