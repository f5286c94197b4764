import type { Channels } from "@switchboard/channels/channels";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { indexBy, uniqueBy } from "@switchboard/shared/util/collections";
import { type SendItem, sendLane } from "../lanes/names.ts";
import { type Arrival, isNewMessage } from "./arrival.ts";
import type { ResolvedChat } from "./chats.ts";

// What the gate is to tell people on the service's own behalf, as items for their send lanes.

/** A notice shares its conversation's lane, so a join is confirmed before the agent's greeting. */
export function noticeItems(arrivals: Arrival[], chats: Map<Arrival, ResolvedChat>) {
  const entries = arrivals.flatMap((arrival) => {
    if (!arrival.notice) return [];
    const { sender_id: sender } = arrival.lease;
    const { recipient, thread } = arrival.inbound.person;
    const conversation = chats.get(arrival)?.conversation;
    const lane = sendLane(conversation?.app_id ?? "", sender, conversation?.id ?? recipient);
    return {
      lane,
      item: {
        sender,
        notice: { recipient, thread, topic: arrival.inbound.topic?.id, text: arrival.notice },
      } satisfies SendItem,
    };
  });
  return uniqueBy(entries, ({ lane, item }) => `${lane.name}/${item.notice.text}`);
}

/** One read mark for each conversation of an app with `auto_read`, up to its last arrival. */
export async function readMarkItems(sql: Queryable, channels: Channels, chats: Map<Arrival, ResolvedChat>) {
  const marks = [...chats].flatMap(([{ lease, inbound }, { conversation }]) =>
    channels.get(lease.channel).markRead && (isNewMessage(inbound) || inbound.kind === "tap")
      ? { conversation, read: inbound.channelMessageId }
      : [],
  );
  if (marks.length === 0) return [];
  const apps = await sql<{ id: string }[]>`
    select id from apps where id = any(${marks.map(({ conversation }) => conversation.app_id)}::text[])
      and status = 'active' and settings -> 'auto_read' = 'true'`;
  const wanting = new Set(apps.map(({ id }) => id));
  const wanted = marks.filter(({ conversation }) => wanting.has(conversation.app_id));
  return [...indexBy(wanted, ({ conversation }) => conversation.id).values()].map(({ conversation, read }) => {
    const { id, app_id, sender_id: sender, recipient, thread, topic } = conversation;
    return {
      lane: sendLane(app_id, sender, id),
      item: { sender, notice: { recipient, thread, topic, read } } satisfies SendItem,
    };
  });
}
