// Every change of a message's status is in this file or in status.sql. `npm run check:structure` keeps it so.
//
// A person's message:   received ─► unsent                               `markTakenBack`
//
// An app's message:     queued ─► sent, or failed                        `afterCall`, `storeProgress`
//                       queued ─► failed, without a call                 `failQueued`
//                       sent ─► delivered ─► read, or sent ─► failed     `applyReceipts`
//                       failed as delivery_unknown ─► sent               `applyReceipts`, `storeProof`
//                       any but failed ─► unsent                         `markUnsent`
//
// A message begins as `received` in inbound/entries.ts, or as `queued` in the gate's admit/judge.ts. Two kinds of row only
// block an id, and never change: `abandoned` (`abandonId`), and `unsent` for a deletion that overtook its message.

import type { Content } from "@switchboard/shared/contract/content";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import { json, rows } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { extend, groupBy } from "@switchboard/shared/util/collections";
import {
  type ConversationIdentity,
  type ConversationState,
  toEventConversation,
} from "../conversations/conversations.ts";
import { about } from "../conversations/facts.ts";
import type { EventDraft } from "../log/append.ts";
import { idsOf } from "../retention/hooks.ts";
import { type MessageRow, toMessage } from "./messages.ts";
import { channelIdOf, PROGRESS, type ReceiptRow } from "./receipts.ts";

const DUPLICATE_WARNING =
  "An answer from the channel was lost, so the contact may have a copy that cannot be edited or unsent.";

export const PARTIAL_CHANGE_REASON = "An edit or an unsend reached only some of its parts. Repeating it completes it.";

/** Moves messages on as far as their receipts allow, and gives the events. A queued one is left to its gate. */
export async function applyReceipts(tx: Transaction, ids: Id<"msg">[]): Promise<EventDraft[]> {
  if (ids.length === 0) return [];
  const { sql, now } = tx;
  // The receipts are read by a later statement, whose snapshot has what the lock's last holder wrote.
  const [messages, receipts] = await sql.batch([
    sql<(MessageRow & { conversation: ConversationState | null })[]>`
      select m.*, (select to_json(c) from conversations c where c.id = m.conversation_id) as conversation
      from messages m where id = any(${ids}::text[]) order by id for no key update`,
    sql<ReceiptRow[]>`select * from receipts where message_id = any(${ids}::text[]) and message_id is not null`,
  ]);
  const receiptsOf = groupBy(receipts, ({ message_id }) => message_id);
  const events: EventDraft[] = [];
  const changes = [];
  for (const { conversation, ...message } of messages) {
    // The person is erased, and this message is about to go.
    if (!conversation) continue;
    const steps = stepsOf(tx, message, conversation, receiptsOf.get(message.id) ?? []);
    events.push(...steps.map((step) => statusEvent(conversation, step, now)));
    const last = steps.at(-1);
    if (!last) continue;
    const { id, status, error, channel_message_id, parts } = last;
    changes.push({ id, status, error, channel_message_id, parts });
  }
  if (changes.length === 0) return [];
  tx.send(sql`
    update messages m set status = c.status, error = c.error, channel_message_id = c.channel_message_id,
      parts = c.parts, updated_at = ${iso(now)}
    from json_to_recordset(${rows(sql, changes)}) c(id text, status text, error json, channel_message_id text, parts json)
    where m.id = c.id`);
  return events;
}

type StatusChange = MessageRow & { status: keyof typeof PROGRESS };

/** A message has come as far as its slowest part. It never goes back, and only proof undoes `delivery_unknown`. */
function stepsOf(
  tx: Transaction,
  message: MessageRow,
  about: ConversationState,
  receipts: ReceiptRow[],
): StatusChange[] {
  const byPart = groupBy(receipts, ({ part }) => part);
  const parts = Array.from({ length: message.parts?.total ?? 1 }, (_, index) => byPart.get(index) ?? []);
  const reached = (bits: number) => (part: ReceiptRow[]) => part.some(({ progress }) => progress & bits);
  const arrived = reached(PROGRESS.delivered | PROGRESS.read);
  // A part that was sent again has several ids, and one that arrived outweighs the rest.
  const refusal = parts.find((part) => part.length > 0 && part.every((each) => each.refusal) && !arrived(part))?.[0]
    ?.refusal;

  const steps: StatusChange[] = [];
  const current = () => steps.at(-1) ?? message;
  const become = (status: StatusChange["status"], more?: Partial<MessageRow>) =>
    steps.push({ ...current(), ...more, status, updated_at: new Date(tx.now) });

  const isUnknown = message.status === "failed" && message.error?.channel_code === "delivery_unknown";
  if (isUnknown && !refusal && parts.every((part) => part.length > 0)) {
    const ids = parts.flatMap((part) => part.slice(0, 1).map(channelIdOf));
    become("sent", { error: null, channel_message_id: ids[0], parts: message.parts && { total: ids.length, ids } });
  }
  if (current().status === "sent" && refusal) {
    const named = { ...refusal, conversation: about.id, sender: about.sender_id };
    become("failed", { error: toErrorObject(named, tx.runtime.config.baseUrl, message.request_id ?? newId("req")) });
  }
  const isRead = parts.every(reached(PROGRESS.read));
  const isDelivered = parts.every(isRead ? reached(PROGRESS.delivered) : arrived);
  if (current().status === "sent" && isDelivered) become("delivered");
  if (["sent", "delivered"].includes(current().status) && isRead) become("read");
  return steps;
}

/** What came of the call for one part of a message. */
export type CallResult =
  | { channelMessageId: string | undefined; alias?: string; leftAt?: number }
  | { refusal: Refusal; throttle?: string }
  /** The channel's answer was lost, and the part waits for proof. */
  | { doubted: true }
  /** The channel's answer was lost, and the part is to be sent again. */
  | { repeats: true };

/** A queued message as it is after a call. It stays queued while parts are left. */
export function afterCall(
  message: MessageRow,
  conversation: ConversationIdentity,
  result: CallResult,
  now: Date,
  baseUrl: string,
): MessageRow {
  if ("refusal" in result) {
    const error = toErrorObject(
      { ...result.refusal, ...about(conversation) },
      baseUrl,
      message.request_id ?? newId("req"),
    );
    return { ...message, status: "failed", error, updated_at: now };
  }
  if ("doubted" in result) return { ...message, doubted_at: now };
  if ("repeats" in result) {
    const { type = message.content.type, reason = "" } = message.delivered_as ?? {};
    return {
      ...message,
      doubted_at: null,
      delivered_as: {
        type,
        reason: reason.includes(DUPLICATE_WARNING) ? reason : `${reason} ${DUPLICATE_WARNING}`.trim(),
      },
    };
  }
  const { channelMessageId } = result;
  const channel_message_id = message.channel_message_id ?? channelMessageId;
  const parts = message.parts && { total: message.parts.total, ids: [...message.parts.ids, channelMessageId ?? ""] };
  const left_at = message.left_at ?? new Date(result.leftAt ?? message.doubted_at ?? now);
  if (parts && parts.ids.length < parts.total)
    return { ...message, channel_message_id, parts, left_at, doubted_at: null };
  return extend(message, { status: "sent", channel_message_id, parts, left_at, updated_at: now });
}

/**
 * Stores what `afterCall` gave, and gives the ids of the messages that were still queued.
 * With `assumes`, it also checks that no receipt has come early for `applyReceipts` to apply.
 */
export async function storeProgress({ write, assumes }: Transaction, messages: MessageRow[]): Promise<Set<string>> {
  const changes = messages.map(
    ({ id, status, channel_message_id, error, parts, delivered_as, doubted_at, left_at, updated_at }) => {
      const times = { doubted_at, left_at: left_at && iso(left_at), updated_at: iso(updated_at) };
      return Object.assign(times, { id, status, channel_message_id, error, parts, delivered_as });
    },
  );
  const stored = write<string[]>("store_progress", changes, assumes ? messages.length : 0);
  return new Set(assumes ? idsOf(messages) : await stored());
}

/** Fails those of the messages that are queued, and gives their events. No gate may be sending one of them. */
export async function failQueued(tx: Transaction, ids: string[], refusal: Refusal): Promise<EventDraft[]> {
  if (ids.length === 0) return [];
  const { sql, now, runtime } = tx;
  const queued = await sql<(MessageRow & { conversation: ConversationState })[]>`
    select m.*, (select to_json(c) from conversations c where c.id = m.conversation_id) as conversation
    from messages m where m.id = any(${ids}::text[]) and m.status = 'queued'
    order by array_position(${ids}::text[], m.id)`;
  const failed = queued.map(({ conversation, ...row }) => {
    return { conversation, message: afterCall(row, conversation, { refusal }, new Date(now), runtime.config.baseUrl) };
  });
  await storeProgress(
    tx,
    failed.map(({ message }) => message),
  );
  return failed.map(({ conversation, message }) => statusEvent(conversation, message, now));
}

/** Buttons are on a message's last part, so a tap proves that one whose outcome was unknown arrived whole. */
export function provenByTap(message: MessageRow, lastPart: string, now: Date): Partial<MessageRow> | undefined {
  if (message.status !== "failed" || message.error?.channel_code !== "delivery_unknown") return undefined;
  const { parts, channel_message_id } = message;
  return {
    status: "sent",
    error: null,
    channel_message_id: channel_message_id ?? lastPart,
    parts: parts && { total: parts.total, ids: [...parts.ids, lastPart] },
    updated_at: now,
  };
}

export function storeProof({ sql, send, now }: Transaction, { id, channel_message_id = null, parts }: MessageRow) {
  send(sql`
    update messages set status = 'sent', error = null, channel_message_id = ${channel_message_id},
      parts = ${json(sql, parts)}, updated_at = ${iso(now)}
    where id = ${id} and status = 'failed'`);
}

/** For an app's message. `failed` is final, even once the parts that did go are taken back. Gives nothing if it is erased. */
export async function markUnsent({ sql, now }: Transaction, id: Id<"msg">): Promise<MessageRow | undefined> {
  const [unsent] = await sql<MessageRow[]>`
    update messages set status = case when status = 'failed' then status else 'unsent' end, scheduled = null,
      delivered_as = case when delivered_as ->> 'reason' is distinct from ${PARTIAL_CHANGE_REASON} then delivered_as end, updated_at = ${iso(now)}
    where id = ${id} returning *`;
  return unsent;
}

export const NO_CONTENT: Content = { type: "text", text: "" };

/** For a person's messages, and their edits. `since` is the start of an id from before all of them. */
export function markTakenBack({ sql, now }: Transaction, conversation: Id<"conv">, ids: Id<"msg">[], since: string) {
  return sql<MessageRow[]>`
    update messages set status = 'unsent', content = ${json(sql, NO_CONTENT)}, original = null, attachment_key = null,
      updated_at = ${iso(now)}
    where conversation_id = ${conversation} and id > ${`msg_${since}`}
      and (id = any(${ids}::text[]) or edit_of = any(${ids}::text[]))
    returning *`;
}

/** The event for an app's message that has just become sent, delivered, read or failed. */
export function statusEvent(conversation: ConversationState, message: MessageRow, now: number): EventDraft {
  return {
    scope: conversation,
    type: `message.${message.status as StatusChange["status"]}`,
    conversation: toEventConversation(conversation, now),
    data: { message: toMessage(message) },
  };
}
