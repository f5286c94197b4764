import type { ReturnAddress } from "@switchboard/core/commands/command";
import { type ConversationFacts, readFacts } from "@switchboard/core/conversations/facts";
import type { SendItem } from "@switchboard/core/lanes/names";
import type { Rewrite } from "@switchboard/core/messages/changes";
import type { MessageRow } from "@switchboard/core/messages/messages";
import { readOutgoing } from "@switchboard/core/messages/queue";
import { readSenders, type SenderRow, selectSenders } from "@switchboard/core/senders/senders";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";

/** An edit or an unsend, waiting in its message's lane. */
export interface QueuedChange extends ReturnAddress {
  message: Id<"msg">;
  /** Absent for an unsend. */
  edit?: Rewrite;
  /** Real time. After it the caller has stopped waiting. */
  deadline: number;
}

export type Item = SendItem | { change: QueuedChange };

export interface MessageJob {
  sender: SenderRow;
  conversation: ConversationFacts;
  message: MessageRow;
  /** The channel's id of the message that it replies to. */
  quoted: string | null;
}

export type ChangeJob = MessageJob & { change: QueuedChange };

export type NoticeJob = { sender: SenderRow } & Pick<Extract<SendItem, { notice: unknown }>, "notice">;

export type Job = MessageJob | ChangeJob | NoticeJob;

const messageIdOf = (item: Item) => ("change" in item ? item.change.message : "message" in item ? item.message : []);

export async function loadJobs(sql: Queryable, items: Item[], now: number): Promise<(Job | undefined)[]> {
  const found = await readOutgoing(sql, items.flatMap(messageIdOf), now);
  const senders = await readSenders(sql, [
    ...found.map(({ conversation }) => conversation.sender_id),
    ...items.flatMap((item) => ("notice" in item ? item.sender : [])),
  ]);
  const byId = indexBy(found, ({ message }) => message.id);

  return items.map((item) => {
    if ("notice" in item) {
      const sender = senders.get(item.sender);
      return sender && { sender, notice: item.notice };
    }
    const row = byId.get("change" in item ? item.change.message : item.message);
    const sender = row && senders.get(row.conversation.sender_id);
    if (!row || !sender) return undefined;
    const job = { sender, conversation: row.conversation, message: row.message, quoted: row.quoted };
    if ("change" in item) return { ...job, change: item.change };
    return row.message.status === "queued" ? job : undefined;
  });
}

/** Gives jobs that were made on admission their conversation and sender as they are now. Returns those for which either is gone. */
export async function refreshJobs({ sql, now, send }: Transaction, jobs: Job[]): Promise<Job[]> {
  const messages = jobs.filter((job) => "conversation" in job);
  const [found, current] = await send(
    readFacts(
      sql,
      messages.map(({ conversation }) => conversation.id),
      now,
    ),
    selectSenders(
      sql,
      messages.map(({ sender }) => sender.id),
    ),
  );
  const senders = indexBy(current, ({ id }) => id);
  const conversations = indexBy(found, ({ id }) => id);
  return messages.filter((job) => {
    const [conversation, sender] = [conversations.get(job.conversation.id), senders.get(job.sender.id)];
    if (conversation && sender) Object.assign(job, { conversation, sender });
    return !conversation || !sender;
  });
}
