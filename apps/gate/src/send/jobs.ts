import type { ReturnAddress } from "@switchboard/core/commands/command";
import { findChanged } from "@switchboard/core/conversations/facts";
import type { LaneContext } from "@switchboard/core/lanes/handler";
import type { SendItem } from "@switchboard/core/lanes/names";
import type { Rewrite } from "@switchboard/core/messages/changes";
import { type OutgoingMessage, readOutgoing } from "@switchboard/core/messages/queue";
import { readSenders, type SenderRow } from "@switchboard/core/senders/senders";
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

export type MessageJob = OutgoingMessage;

export type ChangeJob = MessageJob & { change: QueuedChange };

export type NoticeJob = { sender: SenderRow } & Pick<Extract<SendItem, { notice: unknown }>, "notice">;

export type Job = MessageJob | ChangeJob | NoticeJob;

export type SendLaneContext = LaneContext<Item, Job>;

const messageIdOf = (item: Item) => ("change" in item ? item.change.message : "message" in item ? item.message : []);

export async function loadJobs(sql: Queryable, items: Item[], now: number): Promise<(Job | undefined)[]> {
  const found = await readOutgoing(sql, items.flatMap(messageIdOf), now);
  const noticing = items.flatMap((item) => ("notice" in item ? item.sender : []));
  const senders = noticing.length > 0 ? await readSenders(sql, noticing) : undefined;
  const byId = indexBy(found, ({ message }) => message.id);

  return items.map((item) => {
    if ("notice" in item) {
      const sender = senders?.get(item.sender);
      return sender && { sender, notice: item.notice };
    }
    const job = byId.get("change" in item ? item.change.message : item.message);
    if (!job) return undefined;
    if ("change" in item) return { ...job, change: item.change };
    return job.message.status === "queued" ? job : undefined;
  });
}

/** Of jobs that were made on admission, those whose conversation, app or sender has changed since it was read. */
export function findOutdated(tx: Transaction, jobs: Job[]): () => Promise<Job[]> {
  const messages = jobs.filter((job) => "conversation" in job);
  const checking = findChanged(
    tx,
    messages.map(({ conversation }) => conversation),
  );
  return async () => {
    const changed = new Set(await checking());
    return messages.filter(({ conversation }) => changed.has(conversation.id));
  };
}
