import type { EventType } from "@switchboard/shared/contract/events";
import type { Id } from "@switchboard/shared/contract/ids";
import type { WebhookAttempt, WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import { inScope } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { ConversationRow } from "../conversations/conversations.ts";
import { inboundLaneName, sendLane, webhookLane } from "../lanes/names.ts";
import { setAsideSends } from "../lanes/set-aside.ts";
import { type MessageRow, withoutPlan } from "../messages/messages.ts";
import type { SenderRow } from "../senders/senders.ts";
import { readRecentTurns } from "../turns/rows.ts";
import type { Reason, TraceNote } from "./notes.ts";

const MAX_MESSAGES = 30;
const MAX_EVENTS = 5;
const MAX_TURNS = 6;

export interface Endpoint {
  id: Id<"we">;
  url: string;
  status: "enabled" | "disabled";
  events: EventType[];
}

export interface Delivery {
  id: Id<"dlv">;
  endpoint_id: Id<"we">;
  event_id: Id<"evt">;
  status: WebhookDelivery["status"];
  attempts: WebhookAttempt[];
  next_attempt_at: Date | null;
  held_until: Date | null;
  /** The delivery that carries this one in its burst. */
  merged_into: Id<"dlv"> | null;
  reply_waits: boolean;
  error: Reason | null;
}

export interface Listener {
  via: "stream" | "poll" | "claim";
  at: Date;
  until: Date;
}

export type Evidence = Awaited<ReturnType<typeof gatherEvidence>>;

/** Everything stored that bears on a conversation's last inbound message. The caller has checked who owns it. */
export async function gatherEvidence({ sql, clock }: Runtime, conversation: ConversationRow) {
  const { id, app_id, sender_id } = conversation;
  const own = inScope(sql, conversation);
  // The log is read before the messages, so a message is never older than the event that is taken for it.
  const [events, endpoints] = await sql.batch([
    sql<{ id: Id<"evt"> }[]>`
      select id from events where conversation_id = ${id} and type = 'message.received'
      order by id desc limit ${MAX_EVENTS}`,
    sql<Endpoint[]>`select id, url, status, events from webhook_endpoints where ${own} order by id`,
  ]);
  const lanes = endpoints.map((endpoint) => webhookLane(app_id, endpoint.id, id).name);
  const [deliveries, messages, [inbound], [sender], notes, listeners, [state]] = await sql.batch([
    // With the head of each webhook lane, which holds up whatever is behind it.
    sql<Delivery[]>`
      select id, endpoint_id, event_id, status, attempts, next_attempt_at, held_until, merged_into,
        waiting_reply is not null as reply_waits, error
      from webhook_deliveries where id = any(array(
        select id from webhook_deliveries where event_id = any(${events.map((event) => event.id)}::text[])
        union all
        select item #>> '{}' from unnest(${lanes}::text[]) name, lane_head(name)))
      order by id`,
    sql<MessageRow[]>`
      select ${withoutPlan(sql)} from messages where conversation_id = ${id} and quiet is null order by id desc limit ${MAX_MESSAGES}`,
    sql<MessageRow[]>`
      select ${withoutPlan(sql)} from messages where conversation_id = ${id} and direction = 'in' and quiet is null order by id desc limit 1`,
    sql<[SenderRow]>`select * from senders where id = ${sender_id}`,
    sql<(TraceNote & { at: Date })[]>`select kind, code, detail, at from trace_notes where conversation_id = ${id}`,
    sql<Listener[]>`select via, at, until from listeners where ${own} order by until desc`,
    sql<
      [{ roles: string[]; downloading: boolean; sending: Id<"msg"> | null; setAside: string[]; removedAt: Date | null }]
    >`
      select array(select distinct role from workers where seen_at > now() - interval '10 seconds') as roles,
        ${setAsideSends(sql, id)} as "setAside",
        (select max(blocked_at) from conversations where id in (${id}, ${conversation.parent_id ?? id})) as "removedAt",
        exists (select from lane_head(${inboundLaneName(id)})) as downloading,
        (select item ->> 'message' from lane_head(${sendLane(app_id, sender_id, id).name})) as sending`,
  ]);
  const { turns, availableAt } = await readRecentTurns(sql, id, inbound?.from_id ?? "", MAX_TURNS);
  const polls = notes.flatMap(({ kind, at, detail }): Listener[] =>
    kind === "poll" ? [{ via: "poll", at, until: new Date(detail.until) }] : [],
  );
  return {
    now: clock.now(),
    conversation,
    sender,
    inbound,
    event: events[0]?.id,
    /** Oldest first. */
    messages: [...messages].reverse(),
    endpoints: [...endpoints],
    deliveries: [...deliveries],
    notes: [...notes],
    /** Whoever listened last. */
    listener: [...listeners, ...polls].sort((a, b) => +b.until - +a.until)[0],
    lastClaim: listeners.find(({ via }) => via === "claim"),
    turns,
    availableAt,
    optedOutAt: conversation.opted_out_at,
    ...state,
  };
}
