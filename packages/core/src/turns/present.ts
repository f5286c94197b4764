import type { Id } from "@switchboard/shared/contract/ids";
import { readableText } from "@switchboard/shared/contract/readable-text";
import type { Turn, TurnMessage } from "@switchboard/shared/contract/turns";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { indexBy } from "@switchboard/shared/util/collections";
import { type ConversationRow, toConversation } from "../conversations/conversations.ts";
import { type MessageRow, toMessage, withoutPlan } from "../messages/messages.ts";
import { type ContactRow, readWriterNames, toContact } from "../people/contacts.ts";
import { readSentTemplates } from "../senders/templates.ts";
import { readHistories } from "./history.ts";
import { statusAt, type TurnRow } from "./rows.ts";

const MAX_HISTORY_BYTES = 1024 * 1024;
/** What the histories of the turns in one answer may weigh together. */
const MAX_HISTORIES_BYTES = 8 * MAX_HISTORY_BYTES;

/** Turns as the API shows them. One whose contact has just been erased is undefined. `perAnswer` of them share an answer. */
export async function presentTurns(
  sql: Queryable,
  turns: TurnRow[],
  now: number,
  perAnswer = turns.length,
): Promise<(Turn | undefined)[]> {
  if (turns.length === 0) return [];
  const conversationIds = turns.map(({ conversation_id }) => conversation_id);
  const messageIds = turns.flatMap(({ messages, sent, answer }) => [...messages, ...sent, ...(answer ?? [])]);
  const [conversations, contacts, messages, histories] = await Promise.all([
    sql<ConversationRow[]>`select * from conversations where id = any(${conversationIds}::text[])`,
    sql<ContactRow[]>`
      select * from contacts where id = any(${turns.map(({ writer }) => writer)}::text[] || array(
        select contact_id from conversations where id = any(${conversationIds}::text[])))`,
    sql<MessageRow[]>`select ${withoutPlan(sql)} from messages where id = any(${messageIds}::text[])`,
    readHistories(sql, turns, Math.min(MAX_HISTORY_BYTES, Math.floor(MAX_HISTORIES_BYTES / perAnswer))),
  ]);
  const shown = [...messages, ...[...histories.values()].flat()];
  const [templates, nameOf] = await Promise.all([readSentTemplates(sql, shown), readWriterNames(sql, shown)]);
  const conversationOf = indexBy(conversations, ({ id }) => id);
  const contactOf = indexBy(contacts, ({ id }) => id);
  const messageOf = indexBy(messages, ({ id }) => id);
  const stored = (ids: Id<"msg">[]) => ids.flatMap((id) => messageOf.get(id) ?? []);
  const show = (row: MessageRow): TurnMessage =>
    Object.assign(toMessage(row), {
      text: readableText(row.sent_instead ?? row.content, templates.get(row.id)),
      from_name: nameOf(row),
    });

  return turns.map((turn) => {
    const conversation = conversationOf.get(turn.conversation_id);
    const contact = conversation && contactOf.get(conversation.contact_id);
    const writer = turn.writer ? contactOf.get(turn.writer) : undefined;
    if (!conversation || !contact || (turn.writer && !writer)) return undefined;
    const written = stored(turn.messages)
      .filter(({ status }) => status !== "unsent")
      .map(show);
    // An edit is applied to the message that it changes, so its words would stand twice.
    const said = written.filter(({ edit_of }) => !edit_of || !turn.messages.includes(edit_of));
    return {
      id: turn.id,
      status: statusAt(turn, now),
      reason: turn.reason,
      conversation: toConversation(conversation, now),
      contact: toContact(contact),
      from: writer && toContact(writer),
      messages: written,
      text: said.map(({ text }) => text).join("\n"),
      history: histories.get(turn.id)?.map(show) ?? [],
      sent: stored(turn.sent)
        .filter((message) => reachesPerson(message, turn))
        .map(show),
      attempt: turn.attempt,
      answer: turn.answer ? stored(turn.answer).map(show) : undefined,
      error: turn.error ?? undefined,
      created_at: iso(turn.created_at),
      expires_at: iso(turn.expires_at),
    };
  });
}

/** Whether a message has left or still will. One that is queued as the answer to an older message will not. */
function reachesPerson({ status, if_latest, error }: MessageRow, turn: TurnRow): boolean {
  if (status === "queued") return !if_latest || if_latest === turn.latest_message;
  return status === "failed" ? error?.channel_code === "delivery_unknown" : status !== "unsent";
}
