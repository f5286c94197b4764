import type { Channels } from "@switchboard/channels/channels";
import { uniqueBy } from "@switchboard/shared/util/collections";
import type { AppSettings } from "../access/apps.ts";
import { type SendItem, sendLane } from "../lanes/names.ts";
import { idsOf } from "../retention/hooks.ts";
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
export function readMarkItems(channels: Channels, chats: Map<Arrival, ResolvedChat>, apps: AppSettings[]) {
  const wanting = idsOf(apps.filter(({ status, settings }) => status === "active" && settings.auto_read));
  const marks = [...chats].flatMap(([{ lease, inbound }, { conversation }]) => {
    if (!wanting.includes(conversation.app_id) || !channels.get(lease.channel).markRead) return [];
    if (!isNewMessage(inbound) && inbound.kind !== "tap") return [];
    const { id, app_id, sender_id: sender, recipient, thread, topic } = conversation;
    const notice = { recipient, thread, topic, read: inbound.channelMessageId };
    return { lane: sendLane(app_id, sender, id), item: { sender, notice } satisfies SendItem };
  });
  return uniqueBy(marks, ({ lane }) => lane.name);
}
