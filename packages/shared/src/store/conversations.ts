import type { EventConversation } from "../contract/events.ts";
import type { Id } from "../contract/ids.ts";
import type { ChannelName, Contact } from "../contract/resources.ts";
import { iso } from "../runtime/clock.ts";
import { type Queryable, rows } from "./database.ts";
import type { Scope } from "./scope.ts";

export interface ContactRow extends Scope {
  id: Id<"ct">;
  channel: ChannelName;
  /** The channel's own name for this person, which sends are addressed to. */
  recipient: string;
  display_name?: string | null;
  address: Contact["address"];
  external_id?: string | null;
  created_at: Date;
}

/** The columns of a conversation that never change. */
export interface ConversationIdentity extends Scope {
  id: Id<"conv">;
  channel: ChannelName;
  sender_id: Id<"snd">;
  contact_id: Id<"ct">;
  recipient: string;
}

export interface ConversationRow extends ConversationIdentity {
  opted_in: boolean;
  metadata?: Record<string, string> | null;
  last_inbound_at?: Date | null;
  blocked_at?: Date | null;
  created_at: Date;
}

export function toContact(row: ContactRow): Contact {
  return {
    id: row.id,
    channel: row.channel,
    display_name: row.display_name ?? undefined,
    address: row.address,
    external_id: row.external_id ?? undefined,
    livemode: row.livemode,
    created_at: iso(row.created_at),
  };
}

export function toEventConversation(row: ConversationIdentity): EventConversation {
  return { id: row.id, channel: row.channel, sender: row.sender_id, contact: row.contact_id };
}

export async function insertContacts(sql: Queryable, contacts: ContactRow[]): Promise<void> {
  if (contacts.length === 0) return;
  await sql`insert into contacts select * from json_populate_recordset(null::contacts, ${rows(sql, contacts)})`;
}

export async function insertConversations(sql: Queryable, conversations: ConversationRow[]): Promise<void> {
  if (conversations.length === 0) return;
  await sql`
    insert into conversations select * from json_populate_recordset(null::conversations, ${rows(sql, conversations)})`;
}
