import type { Channels } from "@switchboard/channels/channels";
import type { Inbound } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { scopeOf } from "@switchboard/shared/postgres/scope";
import { indexBy } from "@switchboard/shared/util/collections";
import type { Fragment } from "postgres";
import { type Arrival, isInGroup, type Routed, referenceOf } from "./arrival.ts";

// Some arrivals can be judged, or given their conversation, only by what is stored of their chat.

/** What is stored of the place where something happened. */
export interface Place {
  /** Of its topic, or of the chat if it names none. */
  conversation_id?: Id<"conv"> | null;
  /** The bot was addressed in this thread, or wrote the message that it hangs from. */
  engaged?: boolean | null;
  addressed_album?: string | null;
  author_id?: Id<"ct"> | null;
  /** A send is under way there, whose id may not be recorded yet. */
  sending?: boolean | null;
  /** The message that it edits, quotes, taps, reacts to or takes back. */
  about?: { direction: "in" | "out"; topic?: string | null; addressed?: boolean | null; from?: Id<"ct"> | null } | null;
}

/** The channel's id of the message that an arrival acts on. A quotation is no such act. */
export function targetOf(inbound: Inbound): string | undefined {
  if (inbound.kind === "message") return inbound.editOf;
  if (inbound.kind === "reaction") return inbound.to;
  if (inbound.kind === "unsend") return inbound.of;
  return inbound.kind === "tap" ? inbound.on : undefined;
}

export const needsPlace = (channels: Channels, arrival: Arrival) =>
  isInGroup(arrival) ||
  (!arrival.inbound.topic &&
    targetOf(arrival.inbound) !== undefined &&
    channels.get(arrival.lease.channel).traits.threads === true);

export async function readPlaces(sql: Queryable, arrivals: Routed[]): Promise<Map<Routed, Place>> {
  const wanted = arrivals.map(({ scope, lease, inbound }, index) => ({
    index,
    ...scopeOf(scope),
    channel: lease.channel,
    sender_id: lease.sender_id,
    recipient: inbound.person.recipient,
    author: inbound.author?.recipient,
    topic: inbound.topic?.id ?? "",
    continues: inbound.topic?.continues === true,
    about: targetOf(inbound) ?? referenceOf(inbound),
  }));
  const contactAt = (recipient: Fragment) => sql`
    select id from contacts where recipient = ${recipient}
      and as_filter((app_id, livemode, channel) = (a.app_id, a.livemode, a.channel)) limit 1`;
  const found = await sql<(Place & { index: number })[]>`
    select a.index, own.id as conversation_id, own.addressed_album, (${contactAt(sql`a.author`)}) as author_id,
      (select in_hand from lane_head(own.id)) as sending,
      own.engaged or a.continues and exists (
        select from messages where conversation_id || '/' || channel_message_id = chat.id || '/' || a.topic
          and channel_message_id is not null and direction = 'out') as engaged, (
      select json_build_object('direction', direction, 'addressed', addressed, 'from', from_id,
        'topic', (select topic from conversations where id = conversation_id))
      from (
        select conversation_id, direction, addressed, from_id from messages
        where conversation_id || '/' || channel_message_id = chat.id || '/' || a.about and channel_message_id is not null
        union all
        select conversation_id, direction, addressed, from_id from messages
        where id = (select message_id from message_parts where key = chat.id || '/' || a.about)) m
      limit 1) as about
    from json_to_recordset(${rows(sql, wanted)})
      a(index int, app_id text, livemode boolean, channel text, sender_id text, recipient text, author text, topic text, continues boolean, about text)
    cross join lateral (${contactAt(sql`a.recipient`)}) t
    cross join conversation_with(t.id, a.sender_id, '') chat
    left join conversation_with(t.id, a.sender_id, a.topic) own on true`;
  const byIndex = indexBy(found, ({ index }) => index);
  return new Map(arrivals.map((arrival, index) => [arrival, byIndex.get(index) ?? {}]));
}
