import type { EventConversation } from "../contract/events.ts";
import type { Id } from "../contract/ids.ts";
import type { ChannelName, Contact, Control, Conversation } from "../contract/resources.ts";
import { iso } from "../runtime/clock.ts";
import { type Queryable, rows } from "./database.ts";
import type { Scope } from "./scope.ts";

export interface ContactRow extends Scope {
  id: Id<"ct">;
  channel: ChannelName;
  /** The channel's own name for this person, which sends are addressed to. */
  recipient: string;
  /** Another address that finds them. */
  alias?: string | null;
  display_name?: string | null;
  address: Contact["address"];
  external_id?: string | null;
  created_at: Date;
}

/** Who talks with whom. */
export interface ConversationIdentity extends Scope {
  id: Id<"conv">;
  channel: ChannelName;
  sender_id: Id<"snd">;
  contact_id: Id<"ct">;
  recipient: string;
}

/** What an event says of its conversation. The time is a string once it has been through JSON. */
export interface ConversationState extends ConversationIdentity {
  window_until?: Date | string | null;
}

export interface ConversationRow extends ConversationIdentity {
  /** Where the channel wants replies sent, if not to `recipient`. */
  thread?: string | null;
  window_until?: Date | null;
  window_notice_at?: Date | null;
  opted_in: boolean;
  opted_out_at?: Date | null;
  marketing_opted_out_at?: Date | null;
  /** The contact opened an invite, or the app wrote first. */
  admitted?: boolean | null;
  /** Null until it is first handed over. */
  control?: Control | null;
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

export function toConversation(row: ConversationRow, now: number): Conversation {
  return {
    id: row.id,
    app: row.app_id,
    channel: row.channel,
    sender: row.sender_id,
    contact: row.contact_id,
    livemode: row.livemode,
    opted_in: row.opted_in,
    opted_out_at: row.opted_out_at ? iso(row.opted_out_at) : undefined,
    marketing_opted_out_at: row.marketing_opted_out_at ? iso(row.marketing_opted_out_at) : undefined,
    control: row.control ?? "agent",
    created_at: iso(row.created_at),
    last_inbound_at: row.last_inbound_at ? iso(row.last_inbound_at) : undefined,
    window_open_until: windowOpenUntil(row, now),
    metadata: row.metadata ?? undefined,
  };
}

export function windowOpenUntil({ window_until }: ConversationState, now: number): string | undefined {
  const until = window_until && new Date(window_until).getTime();
  return until && until > now ? iso(until) : undefined;
}

/** `append` adds `control`, as it is when the event is logged. */
export function toEventConversation(row: ConversationState, now: number): EventConversation {
  const { id, channel, sender_id: sender, contact_id: contact } = row;
  return { id, channel, sender, contact, window_open_until: windowOpenUntil(row, now) };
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
