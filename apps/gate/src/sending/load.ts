import type { Id } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import type { SendItem } from "@switchboard/shared/lanes/names";
import type { Queryable } from "@switchboard/shared/store/database";
import type { MessageRow } from "@switchboard/shared/store/messages";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { indexBy } from "@switchboard/shared/util/collections";
import type { QueuedChange } from "../changes/change.ts";
import { type Route, readSenders, routeColumns } from "../route.ts";

export const MAX_QUEUED_MS = 72 * HOUR;

export type Item = SendItem | { change: QueuedChange };

export interface MessageJob {
  sender: SenderRow;
  route: Route;
  message: MessageRow;
  /** The channel's id of the message that it replies to. */
  quoted: string | null;
}

export type ChangeJob = MessageJob & { change: QueuedChange };

export type NoticeJob = { sender: SenderRow } & Pick<Extract<SendItem, { notice: unknown }>, "notice">;

export type Job = MessageJob | ChangeJob | NoticeJob;

type Row = Route & Omit<MessageRow, "id"> & { message_id: Id<"msg">; quoted: string | null };

const messageIdOf = (item: Item) => ("change" in item ? item.change.message : "message" in item ? item.message : []);

export async function loadJobs(sql: Queryable, items: Item[], now: number): Promise<(Job | undefined)[]> {
  const found = await sql<Row[]>`
    select ${routeColumns(sql, now)}, m.id as message_id, m.status, m.content, m.metadata, m.reply_to, m.delivered_as, m.error,
      m.channel_message_id, m.request_id, m.plan, m.parts, m.on_unknown, m.withdrawn, m.edited_at, m.created_at,
      m.if_latest, m.turn_id, m.left_at, m.send_at, m.expires_at, m.answers_at, m.fallback,
      m.author, m.then_control, m.doubted_at, nullif(m.updated_at, m.created_at) as updated_at,
      (select channel_message_id from messages where id = m.reply_to) as quoted
    from messages m, lateral (select * from conversations where id = m.conversation_id limit 1) c
    where m.id = any(${items.flatMap(messageIdOf)}::text[])`;
  const senders = await readSenders(sql, [
    ...found.map(({ sender_id }) => sender_id),
    ...items.flatMap((item) => ("notice" in item ? item.sender : [])),
  ]);
  const byId = indexBy(found, ({ message_id }) => message_id);

  return items.map((item) => {
    if ("notice" in item) {
      const sender = senders.get(item.sender);
      return sender && { sender, notice: item.notice };
    }
    const row = byId.get("change" in item ? item.change.message : item.message);
    const sender = row && senders.get(row.sender_id);
    if (!row || !sender) return undefined;
    const job = { sender, route: row, message: messageOf(row), quoted: row.quoted };
    if ("change" in item) return { ...job, change: item.change };
    return row.status === "queued" ? job : undefined;
  });
}

/** Gives jobs that were made on admission their conversation and sender as they are now. Returns those that have none. */
export async function refreshJobs(sql: Queryable, jobs: Job[], now: number): Promise<Job[]> {
  const messages = jobs.filter((job) => "route" in job);
  const [found, senders] = await Promise.all([
    sql<Route[]>`
      select ${routeColumns(sql, now)} from conversations c
      where c.id = any(${messages.map(({ route }) => route.id)}::text[])`,
    readSenders(
      sql,
      messages.map(({ sender }) => sender.id),
    ),
  ]);
  const routes = indexBy(found, ({ id }) => id);
  return messages.filter((job) => {
    const [route, sender] = [routes.get(job.route.id), senders.get(job.sender.id)];
    if (route && sender) Object.assign(job, { route, sender });
    return !route || !sender;
  });
}

// Field by field: on Node 20, a spread that adds fields costs more than the query.
function messageOf(row: Row): MessageRow {
  return {
    id: row.message_id,
    app_id: row.app_id,
    livemode: row.livemode,
    conversation_id: row.id,
    direction: "out",
    status: row.status,
    content: row.content,
    metadata: row.metadata,
    reply_to: row.reply_to,
    delivered_as: row.delivered_as,
    error: row.error,
    channel_message_id: row.channel_message_id,
    request_id: row.request_id,
    plan: row.plan,
    parts: row.parts,
    on_unknown: row.on_unknown,
    if_latest: row.if_latest,
    answers_at: row.answers_at,
    fallback: row.fallback,
    turn_id: row.turn_id,
    left_at: row.left_at,
    send_at: row.send_at,
    expires_at: row.expires_at,
    author: row.author,
    then_control: row.then_control,
    withdrawn: row.withdrawn,
    edited_at: row.edited_at,
    doubted_at: row.doubted_at,
    created_at: row.created_at,
    updated_at: row.updated_at ?? row.created_at,
  };
}
