import type { Channels } from "@switchboard/channels/channels";
import { chargeSeats, seatOf } from "@switchboard/core/access/allowances";
import type { Command } from "@switchboard/core/commands/command";
import { insertConversations } from "@switchboard/core/conversations/conversations";
import { type IdempotencyRecord, insertRecords, KEPT_MS, type RecordKey } from "@switchboard/core/idempotency/records";
import { sendLane } from "@switchboard/core/lanes/names";
import type { EventDraft } from "@switchboard/core/log/append";
import { insertMessages, type MessageRow, toMessage } from "@switchboard/core/messages/messages";
import { insertContacts } from "@switchboard/core/people/contacts";
import { publish } from "@switchboard/core/webhooks/publish";
import { isPassing, statusOf, toErrorObject } from "@switchboard/shared/contract/service-error";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { extend } from "@switchboard/shared/util/collections";
import { recordStart } from "../context/budgets.ts";
import type { SendContext } from "../context/lookup.ts";
import { endTyping } from "../send/chat.ts";
import type { SendLanes } from "../send/handler.ts";
import type { MessageJob } from "../send/jobs.ts";
import { storeTurns } from "./turns.ts";
import { type Accepted, isAccepted, type Verdict } from "./verdict.ts";

/** Writes the messages, their lane items, what they spend and the idempotency records, to commit together. */
export async function storeVerdicts(
  tx: Transaction,
  channels: Channels,
  lanes: SendLanes,
  verdicts: Verdict[],
): Promise<void> {
  const accepted = verdicts.filter(isAccepted);
  const contacts = accepted.flatMap(({ context }) => context.newRows?.contact ?? []);
  const conversations = accepted.flatMap(({ context }) => context.newRows?.conversation ?? []);
  const messages = accepted.flatMap((verdict) => verdict.messages);
  const records = verdicts.flatMap((verdict) => recordOf(verdict, tx.runtime.config.baseUrl) ?? []);
  // The pieces of a reply are scheduled all or none.
  const prompt = accepted.filter(({ messages: [first] }) => !first.scheduled);
  const entries = prompt.flatMap(({ context, messages }) => {
    const { conversation } = context;
    const lane = sendLane(conversation.app_id, conversation.sender_id, conversation.id);
    return messages.map((message) => {
      // A broadcast takes its share of the sender's rate before it makes a message.
      const item = message.broadcast_id ? { message: message.id, pacedAt: tx.now } : { message: message.id };
      return { lane, item, job: jobOf(context, message) };
    });
  });
  insertRecords(tx, records, tx.now + KEPT_MS);
  tx.send(chargeAllowances(tx, accepted));
  insertContacts(tx, contacts);
  insertConversations(tx, conversations);
  insertMessages(tx, messages);
  lanes.enqueue(tx, entries);

  tx.afterCommit(() =>
    endTyping(
      tx.runtime,
      prompt.map(({ context }) => context.conversation.id),
    ),
  );

  const events: EventDraft[] = [];
  for (const { context, messages } of accepted) {
    if (context.start) events.push(...(await recordStart(tx, channels, context, messages[0])));
  }
  await storeTurns(tx, verdicts);
  publish(tx, events);
}

/** Builds the job now, to save a read. The worker loads that of a start or of a message with `reply_to` itself. */
function jobOf({ conversation, sender, start, newRows }: SendContext, message: MessageRow): MessageJob | undefined {
  return start || newRows || message.reply_to ? undefined : { sender, conversation, message, quoted: null };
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

function chargeAllowances({ sql }: Transaction, accepted: Accepted[]) {
  const charges = accepted.flatMap(({ context: { allowance, conversation }, messages }) =>
    allowance
      ? {
          allowance_id: allowance.id,
          person: seatOf(allowance.id, conversation.channel, conversation.recipient),
          count: messages.length,
        }
      : [],
  );
  return chargeSeats(sql, charges);
}

export function idempotencyKeyOf({ scope, idempotency }: Command): RecordKey | undefined {
  return idempotency && extend(scope, { key: idempotency.key });
}
