import type { InboundMessage, InboundReaction, InboundTap, InboundUnsend } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import { readAppSettings } from "../access/apps.ts";
import type { ConversationIdentity } from "../conversations/conversations.ts";
import { channelKey, findByChannelKey, type MessageRow, readMessages } from "../messages/messages.ts";
import { idsOf } from "../retention/hooks.ts";
import { readMenus } from "./menus.ts";

/** The stored messages that some entries repeat, quote, edit, react to or tap. */
export interface Known {
  byChannelKey: Map<string, MessageRow>;
  tapped: Map<string, MessageRow>;
  menus: Map<Id<"conv">, MessageRow[]>;
  appsWantingEdits: Set<Id<"app">>;
}

interface Mention {
  conversation: ConversationIdentity;
  inbound: Omit<InboundMessage, "content"> | InboundTap | InboundReaction | InboundUnsend;
}

/** What an earlier read has ruled out. With both, plain messages need no query. */
export interface Hints {
  noRepeats?: boolean;
  noMenus?: boolean;
}

export async function readKnown(tx: Transaction, entries: Mention[], hints: Hints): Promise<Known> {
  const { sql } = tx;
  const keys: string[] = [];
  const taps: string[] = [];
  const editing: Id<"app">[] = [];
  const choosing: Id<"conv">[] = [];
  for (const { conversation, inbound } of entries) {
    if (inbound.kind === "unsend") continue;
    const mention = (id: string | undefined) => id && keys.push(channelKey(conversation.id, id));
    if (inbound.kind === "reaction") mention(inbound.to);
    else if (!hints.noRepeats) mention(inbound.channelMessageId);
    if (inbound.kind === "tap") taps.push(inbound.message);
    if (inbound.kind === "tap" && inbound.otherwise) mention(inbound.on);
    if (inbound.kind !== "message") continue;
    mention(inbound.replyTo);
    mention(inbound.editOf);
    if (inbound.choice && !hints.noMenus) choosing.push(conversation.id);
    if (inbound.editOf) editing.push(conversation.app_id);
  }
  const [byChannelKey, menus, tapped, apps] = await Promise.all([
    findByChannelKey(sql, keys),
    readMenus(sql, choosing),
    readMessages(sql, taps),
    editing.length > 0 ? readAppSettings(tx, editing) : [],
  ]);
  return {
    byChannelKey,
    menus,
    tapped: indexBy(tapped, ({ id }) => id),
    appsWantingEdits: new Set(idsOf(apps.filter(({ settings }) => settings.inbound_edits))),
  };
}

/** What the items of these conversations' inbound lanes need. The credentials are encrypted. */
export function readDownloadSources(sql: Queryable, conversations: Id<"conv">[]) {
  return sql<{ id: string; credentials: string; transcribes: boolean; sending: Id<"msg"> | null }[]>`
    select id, (select credentials from senders where id = c.sender_id),
      (select settings @> '{"transcription": true}' from apps where id = c.app_id) as transcribes,
      (select item ->> 'message' from lane_head(c.id) where in_hand) as sending
    from conversations c where id = any(${conversations}::text[])`;
}

/** Those of these writers who are not erased. In a transaction, it keeps them so. */
export async function holdWriters(sql: Queryable, ids: Id<"ct">[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const held = await sql<{ id: string }[]>`
    select id from contacts where id = any(${ids}::text[]) order by id for key share`;
  return new Set(idsOf(held));
}
