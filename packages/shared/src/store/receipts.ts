import { type Id, newId } from "../contract/ids.ts";
import { type Refusal, toErrorObject } from "../contract/service-error.ts";
import type { EventDraft } from "../log/append.ts";
import { iso } from "../runtime/clock.ts";
import { groupBy } from "../util/collections.ts";
import { type ConversationState, toEventConversation } from "./conversations.ts";
import { rows } from "./database.ts";
import { type MessageRow, toMessage } from "./messages.ts";
import type { Transaction } from "./transaction.ts";

// A send's answer says which message a channel's id belongs to, and receipts say how that id fared. Either may come
// first, so both upsert one row, and whoever is second sees the whole.

export const PROGRESS = { failed: 0, sent: 1, delivered: 2, read: 4 };

export interface ReceiptRow {
  key: string;
  message_id?: Id<"msg"> | null;
  part?: number | null;
  /** Every `PROGRESS` reported, as bits. */
  progress: number;
  refusal?: Refusal | null;
}

export const receiptKey = (sender: Id<"snd">, channelMessageId: string) => `${sender}/${channelMessageId}`;
export const channelIdOf = ({ key }: Pick<ReceiptRow, "key">) => key.slice(key.indexOf("/") + 1);

/** What a send is called towards a vendor that repeats it in its receipts. */
export const refOf = (message: Id<"msg">, part: number) => `${message}/${part}`;

export function readRef(ref: string | undefined): { message_id: Id<"msg">; part: number } | undefined {
  const [, id, part] = /^(msg_\w{26})\/(\d{1,4})$/.exec(ref ?? "") ?? [];
  return id ? { message_id: id as Id<"msg">, part: Number(part) } : undefined;
}

/** Gives the messages that these are now known to concern. Comes before any lock on those. */
export async function storeReceipts({ sql, now }: Transaction, receipts: ReceiptRow[]): Promise<Id<"msg">[]> {
  if (receipts.length === 0) return [];
  const stored = await sql<{ message_id: Id<"msg"> | null }[]>`
    insert into receipts as r
    select key, min(message_id), min(part), bit_or(progress), json_agg(refusal) filter (where refusal is not null) -> 0,
      ${iso(now)}::timestamptz
    from json_to_recordset(${rows(sql, receipts)}) n(key text, message_id text, part integer, progress integer, refusal json)
    group by key order by key collate "C"
    on conflict (key) do update set message_id = coalesce(r.message_id, excluded.message_id),
      part = coalesce(r.part, excluded.part), progress = r.progress | excluded.progress,
      refusal = coalesce(r.refusal, excluded.refusal)
    returning message_id`;
  return stored.flatMap(({ message_id }) => message_id ?? []);
}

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
    for (const step of steps) {
      events.push({
        scope: conversation,
        type: `message.${step.status}`,
        conversation: toEventConversation(conversation, now),
        data: { message: toMessage(step) },
      });
    }
    const last = steps.at(-1);
    if (!last) continue;
    const { id, status, error, channel_message_id, parts } = last;
    changes.push({ id, status, error, channel_message_id, parts });
  }
  if (changes.length === 0) return [];
  await sql`
    update messages m set status = c.status, error = c.error, channel_message_id = c.channel_message_id,
      parts = c.parts, updated_at = ${iso(now)}
    from json_to_recordset(${rows(sql, changes)}) c(id text, status text, error json, channel_message_id text, parts json)
    where m.id = any(array[c.id])`;
  return events;
}

type Step = MessageRow & { status: keyof typeof PROGRESS };

/** A message has come as far as its slowest part. It never goes back, and only proof undoes `delivery_unknown`. */
function stepsOf(tx: Transaction, message: MessageRow, about: ConversationState, receipts: ReceiptRow[]): Step[] {
  const byPart = groupBy(receipts, ({ part }) => part);
  const parts = Array.from({ length: message.parts?.total ?? 1 }, (_, index) => byPart.get(index) ?? []);
  const reached = (bits: number) => (part: ReceiptRow[]) => part.some(({ progress }) => progress & bits);
  const arrived = reached(PROGRESS.delivered | PROGRESS.read);
  // A part that was sent again has several ids, and one that arrived outweighs the rest.
  const refusal = parts.find((part) => part.length > 0 && part.every((each) => each.refusal) && !arrived(part))?.[0]
    ?.refusal;

  const steps: Step[] = [];
  const current = () => steps.at(-1) ?? message;
  const become = (status: Step["status"], more?: Partial<MessageRow>) =>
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
