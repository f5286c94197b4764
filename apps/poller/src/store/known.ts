import type { InboundMessage, InboundReaction, InboundTap, InboundUnsend } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ConversationIdentity } from "@switchboard/shared/store/conversations";
import type { Queryable } from "@switchboard/shared/store/database";
import { channelKey, type MessageRow } from "@switchboard/shared/store/messages";
import { indexBy } from "@switchboard/shared/util/collections";
import { findOpenMenus } from "./menus.ts";

/** The stored messages that some entries repeat, quote, edit, react to or tap. */
export interface Known {
  byChannelKey: Map<string, MessageRow>;
  tapped: Map<string, MessageRow>;
  menus: Map<Id<"conv">, MessageRow>;
  appsWantingEdits: Set<Id<"app">>;
}

interface Mention {
  conversation: ConversationIdentity;
  inbound: Omit<InboundMessage, "content"> | InboundTap | InboundReaction | InboundUnsend;
}

export async function readKnown(sql: Queryable, entries: Mention[]): Promise<Known> {
  const keys: string[] = [];
  const taps: string[] = [];
  const editing: Id<"app">[] = [];
  const choosing: Id<"conv">[] = [];
  for (const { conversation, inbound } of entries) {
    if (inbound.kind === "unsend") continue;
    const mention = (id: string | undefined) => id && keys.push(channelKey(conversation.id, id));
    mention(inbound.kind === "reaction" ? inbound.to : inbound.channelMessageId);
    if (inbound.kind === "tap") taps.push(inbound.message);
    if (inbound.kind === "tap" && inbound.otherwise) mention(inbound.on);
    if (inbound.kind !== "message") continue;
    mention(inbound.replyTo);
    mention(inbound.editOf);
    if (inbound.choice) choosing.push(conversation.id);
    if (inbound.editOf) editing.push(conversation.app_id);
  }
  const [byChannelKey, menus, tapped, apps] = await Promise.all([
    findByChannelKey(sql, keys),
    findOpenMenus(sql, choosing),
    taps.length === 0 ? [] : sql<MessageRow[]>`select * from messages where id = any(${taps}::text[])`,
    editing.length === 0
      ? []
      : sql<
          { id: Id<"app"> }[]
        >`select id from apps where id = any(${editing}::text[]) and settings -> 'inbound_edits' = 'true'`,
  ]);
  return {
    byChannelKey,
    menus,
    tapped: indexBy(tapped, ({ id }) => id),
    appsWantingEdits: new Set(apps.map(({ id }) => id)),
  };
}

export async function findByChannelKey(sql: Queryable, keys: string[]): Promise<Map<string, MessageRow>> {
  const found =
    keys.length === 0
      ? []
      : await sql<(MessageRow & { key: string })[]>`
          select conversation_id || '/' || channel_message_id as key, * from messages
          where conversation_id || '/' || channel_message_id = any(${keys}::text[]) and channel_message_id is not null
          union all
          select p.key, m.* from message_parts p, lateral (select * from messages where id = p.message_id limit 1) m
          where p.key = any(${keys}::text[])`;
  return indexBy(found, ({ key }) => key);
}
