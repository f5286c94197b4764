import type { Outbound } from "@switchboard/channels/channel";
import type { SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { SendItem } from "@switchboard/shared/lanes/names";
import type { Queryable } from "@switchboard/shared/store/database";
import type { MessageRow } from "@switchboard/shared/store/messages";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { indexBy } from "@switchboard/shared/util/collections";
import { type Route, readSenders, routeColumns } from "../route.ts";

export interface Queued {
  message: MessageRow;
  route: Route;
}

export interface SendJob {
  sender: SenderRow;
  outbound: Outbound;
  /** Absent for a notice of the service's own. */
  queued?: Queued;
}

type Row = Route &
  Pick<MessageRow, "metadata" | "reply_to" | "delivered_as" | "request_id" | "created_at"> & {
    message_id: Id<"msg">;
    content: SentContent;
    quoted: string | null;
  };

export async function loadSendJobs(sql: Queryable, items: SendItem[]): Promise<(SendJob | undefined)[]> {
  const ids = items.flatMap((item) => ("message" in item ? item.message : []));
  const found = await sql<Row[]>`
    select ${routeColumns(sql)}, m.id as message_id, m.content, m.metadata, m.reply_to, m.delivered_as, m.request_id,
      m.created_at, (select channel_message_id from messages where id = m.reply_to) as quoted
    from messages m, lateral (select * from conversations where id = m.conversation_id limit 1) c
    where m.id = any(${ids}::text[]) and m.status = 'queued'`;
  const senders = await readSenders(sql, [
    ...found.map(({ sender_id }) => sender_id),
    ...items.flatMap((item) => ("notice" in item ? item.sender : [])),
  ]);
  const byId = indexBy(found, ({ message_id }) => message_id);

  return items.map((item) => {
    if ("notice" in item) {
      const sender = senders.get(item.sender);
      const { recipient, text } = item.notice;
      return sender && { sender, outbound: { recipient, content: { type: "text", text } } };
    }
    const row = byId.get(item.message);
    const sender = row && senders.get(row.sender_id);
    if (!row || !sender) return undefined;
    const outbound = { recipient: row.recipient, content: row.content, replyTo: row.quoted ?? undefined };
    return { sender, outbound, queued: { route: row, message: messageOf(row) } };
  });
}

function messageOf(row: Row): MessageRow {
  return {
    id: row.message_id,
    app_id: row.app_id,
    livemode: row.livemode,
    conversation_id: row.id,
    direction: "out",
    status: "queued",
    content: row.content,
    metadata: row.metadata,
    reply_to: row.reply_to,
    delivered_as: row.delivered_as,
    error: null,
    channel_message_id: null,
    request_id: row.request_id,
    created_at: row.created_at,
    updated_at: row.created_at,
  };
}
