import type { Channels } from "@switchboard/channels/channels";
import { isPassing, statusOf, toErrorObject } from "@switchboard/shared/contract/service-error";
import { sendLane } from "@switchboard/shared/lanes/names";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { seatOf } from "@switchboard/shared/store/allowances";
import { insertContacts, insertConversations } from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { type IdempotencyRecord, insertRecords, KEPT_MS } from "@switchboard/shared/store/idempotency";
import { insertMessages, type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { extend } from "@switchboard/shared/util/collections";
import type { SendLanes } from "../sending/handler.ts";
import type { MessageJob } from "../sending/load.ts";
import { recordStart } from "../starts/budgets.ts";
import { endTyping } from "../typing-marks.ts";
import type { Situation } from "./lookup.ts";
import { storeTurns } from "./turns.ts";
import { type Accepted, isAccepted, type Verdict } from "./verdict.ts";

/** Writes the messages, their lane items, what they spend and the idempotency records, to commit together. */
export async function storeVerdicts(
  tx: Transaction,
  channels: Channels,
  lanes: SendLanes,
  verdicts: Verdict[],
): Promise<void> {
  const { sql } = tx;
  const accepted = verdicts.filter(isAccepted);
  const contacts = accepted.flatMap(({ situation }) => situation.unborn?.contact ?? []);
  const conversations = accepted.flatMap(({ situation }) => situation.unborn?.conversation ?? []);
  const messages = accepted.flatMap((verdict) => verdict.messages);
  const records = verdicts.flatMap((verdict) => recordOf(verdict, tx.runtime.config.baseUrl) ?? []);
  // The pieces of a reply are scheduled all or none.
  const prompt = accepted.filter(({ messages: [first] }) => !first.scheduled);
  const entries = prompt.flatMap(({ situation, messages }) => {
    const { route } = situation;
    const lane = sendLane(route.app_id, route.sender_id, route.id);
    return messages.map((message) => ({ lane, item: { message: message.id }, job: jobOf(situation, message) }));
  });
  tx.send(insertRecords(sql, records, tx.now + KEPT_MS));
  tx.send(chargeAllowances(tx, accepted));
  tx.send(insertContacts(sql, contacts));
  tx.send(insertConversations(sql, conversations));
  lanes.enqueue(tx, entries);
  tx.send(insertMessages(sql, messages));

  tx.afterCommit(() =>
    endTyping(
      tx.runtime,
      prompt.map(({ situation }) => situation.route.id),
    ),
  );

  const events: EventDraft[] = [];
  for (const { situation, messages } of accepted) {
    if (situation.start) events.push(...(await recordStart(tx, channels, situation, messages[0])));
  }
  await storeTurns(tx, verdicts);
  await append(tx, events);
}

/** Nothing for a start, which may change its sender, nor for a reply, which needs the channel's id of what it quotes. */
function jobOf({ route, sender, start, unborn }: Situation, message: MessageRow): MessageJob | undefined {
  return start || unborn || message.reply_to ? undefined : { sender, route, message, quoted: null };
}

function recordOf({ command, messages: [message], refusal }: Verdict, baseUrl: string): IdempotencyRecord | undefined {
  const { scope, idempotency, requestId: request_id } = command;
  if (!idempotency) return undefined;
  const keep = (status: number, answer: object) => {
    const { key, fingerprint } = idempotency;
    const body = JSON.stringify(answer);
    return extend(scope, { key, fingerprint, request_id, status, body, conversation_id: message?.conversation_id });
  };
  if (message) return keep(202, toMessage(message));
  if (!refusal || isPassing(refusal)) return undefined;
  return keep(statusOf(refusal), { error: toErrorObject(refusal, baseUrl, request_id) });
}

async function chargeAllowances({ sql }: Transaction, accepted: Accepted[]): Promise<void> {
  const charges = accepted.flatMap(({ situation: { allowance, route }, messages }) =>
    allowance
      ? { id: allowance.id, person: seatOf(allowance.id, route.channel, route.recipient), count: messages.length }
      : [],
  );
  if (charges.length === 0) return;
  await sql`
    update allowance_seats s set messages_used = messages_used + c.count
    from json_to_recordset(${rows(sql, charges)}) c(id text, person text, count integer)
    where s.allowance_id = c.id and s.person = c.person`;
}
