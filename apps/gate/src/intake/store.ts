import type { Channels } from "@switchboard/channels/channels";
import { isPassing, statusOf, toErrorObject } from "@switchboard/shared/contract/service-error";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { type SendItem, sendLane } from "@switchboard/shared/lanes/names";
import { append, type EventDraft } from "@switchboard/shared/log/append";
import { seatOf } from "@switchboard/shared/store/allowances";
import { insertContacts, insertConversations } from "@switchboard/shared/store/conversations";
import { rows } from "@switchboard/shared/store/database";
import { type IdempotencyRecord, insertRecords, KEPT_MS } from "@switchboard/shared/store/idempotency";
import { insertMessages, toMessage } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { recordStart } from "../starts/budgets.ts";
import { endTyping } from "../typing-marks.ts";
import { type Accepted, isAccepted, type Verdict } from "./judge.ts";

/** Writes the messages, their lane items, what they spend and the idempotency records, to commit together. */
export async function storeVerdicts(tx: Transaction, channels: Channels, verdicts: Verdict[]): Promise<void> {
  const { sql } = tx;
  const accepted = verdicts.filter(isAccepted);
  const contacts = accepted.flatMap(({ situation }) => situation.unborn?.contact ?? []);
  const conversations = accepted.flatMap(({ situation }) => situation.unborn?.conversation ?? []);
  const messages = accepted.flatMap((verdict) => verdict.messages);
  const records = verdicts.flatMap((verdict) => recordOf(verdict, tx.runtime.config.baseUrl) ?? []);
  // The pieces of a reply are scheduled all or none.
  const prompt = accepted.filter(({ messages: [first] }) => !first.scheduled);
  const items = prompt.flatMap(({ situation: { route }, messages }) => {
    const lane = sendLane(route.app_id, route.sender_id, route.id);
    return messages.map(({ id }) => ({ lane, item: { message: id } satisfies SendItem }));
  });
  await Promise.all([
    insertRecords(sql, records, tx.now + KEPT_MS),
    chargeAllowances(tx, accepted),
    insertContacts(sql, contacts),
    insertConversations(sql, conversations),
    enqueue(tx, items),
    insertMessages(sql, messages),
  ]);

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
  await append(tx, events);
}

function recordOf({ command, messages: [message], refusal }: Verdict, baseUrl: string): IdempotencyRecord | undefined {
  const { scope, idempotency, requestId } = command;
  if (!idempotency) return undefined;
  const record = { ...scope, ...idempotency, request_id: requestId };
  if (message) {
    return {
      ...record,
      status: 202,
      body: JSON.stringify(toMessage(message)),
      conversation_id: message.conversation_id,
    };
  }
  if (!refusal || isPassing(refusal)) return undefined;
  return {
    ...record,
    status: statusOf(refusal),
    body: JSON.stringify({ error: toErrorObject(refusal, baseUrl, requestId) }),
  };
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
