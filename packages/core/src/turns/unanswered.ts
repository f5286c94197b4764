// What is unanswered is read from the log, which has a conversation's messages in the order that they were stored.

import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { groupBy, indexBy } from "@switchboard/shared/util/collections";
import { itemInHand, waitingFrom } from "../lanes/queries.ts";
import { receivedFrom } from "../log/queries.ts";
import { TURN_LIMIT, takeWithin } from "../webhooks/merging.ts";
import type { Writer } from "./rows.ts";
import type { Span, TurnState } from "./state.ts";
import { stateKey } from "./state.ts";
import { lastSendBefore } from "./takers.ts";

/** What decides whether a locked conversation can have a turn now. */
export interface TurnFacts {
  key: string;
  with_staff: boolean;
  /** A message of the person's waits for its file, and would supersede a turn at once. */
  downloading: boolean;
  /** Whether the app has ever claimed. */
  claims: boolean;
  /** Events up to this id are from before the app took turns. */
  floor: string;
  latest_event: string | null;
  latest_message: Id<"msg"> | null;
  /** The last piece of the latest turn's answer. */
  answer: { status: string; code: string | null; if_latest: string | null; begun: boolean; in_hand: boolean } | null;
}

/** One statement, so that an answer and the message that makes it stale are seen at the same instant. */
export async function readTurnFacts(sql: Queryable, states: TurnState[]): Promise<Map<string, TurnFacts>> {
  const wanted = states.map(({ key, row, turn }) => ({
    key,
    id: row.conversation_id,
    writer: row.writer,
    answer: turn?.status === "answered" ? turn.answer?.at(-1) : undefined,
  }));
  const found = await sql<TurnFacts[]>`
    select w.key, c.control is not distinct from 'human' as with_staff,
      exists ${waitingFrom(sql, sql`w.id`, sql`w.writer`)} as downloading,
      t.first_claim is not null as claims,
      greatest(t.since, ${lastSendBefore(sql, sql`w.id`, sql`t.first_claim`)}) as floor,
      latest.id as latest_event, latest.body::json #>> '{data,message,id}' as latest_message,
      (select json_build_object('status', m.status, 'code', m.error ->> 'channel_code', 'if_latest', m.if_latest,
          'begun', m.channel_message_id is not null,
          'in_hand', m.scheduled is null and m.id = ${itemInHand(sql, sql`w.id`)} ->> 'message')
        from messages m where m.id = w.answer) as answer
    from json_to_recordset(${rows(sql, wanted)}) w(key text, id text, writer text, answer text)
    cross join lateral (select app_id, livemode, control from conversations where id = w.id limit 1) c
    cross join lateral (select * from turn_takers where app_id = c.app_id and livemode = c.livemode limit 1) t
    left join lateral (${receivedFrom(sql, sql`w.id`, sql`w.writer`, sql`order by id desc limit 1`)}) latest on true`;
  return indexBy(found, ({ key }) => key);
}

/**
 * An answer waits in the send queue, and is dropped there if the person writes or staff take over. Its messages are
 * then unanswered again. Gives false while that is undecided, because a gate is sending the answer just now.
 */
export function settleLastAnswer(state: TurnState, { answer, latest_message }: TurnFacts): boolean {
  const { turn } = state;
  if (!turn || !answer) return true;
  const isStale =
    answer.status === "queued" && !answer.begun && answer.if_latest && answer.if_latest !== latest_message;
  if (isStale && answer.in_hand) return false;
  if (isStale || answer.code === "superseded") state.answerDropped(turn, "superseded");
  else if (answer.code === "human_in_control") state.answerDropped(turn, "taken_over");
  return true;
}

export interface Range {
  conversation_id: Id<"conv">;
  writer: Writer;
  after: string;
  /** With this, a range that is too long keeps its newest messages. Otherwise it keeps the oldest. */
  up_to?: string;
}

/** The messages in each range, up to a turn's limit. */
export async function readSpans(sql: Queryable, ranges: Range[]): Promise<Omit<Span, "latest_message">[]> {
  if (ranges.length === 0) return [];
  const newestFirst = ranges.some(({ up_to }) => up_to);
  const inRange = sql`
    and id > r.after and id <= coalesce(r.up_to, '~') order by id ${newestFirst ? sql`desc` : sql`asc`} limit ${TURN_LIMIT.messages}`;
  const found = await sql<
    { conversation_id: Id<"conv">; writer: Writer; event: string; message: Id<"msg">; bytes: number }[]
  >`
    select r.conversation_id, r.writer, e.id as event, e.body::json #>> '{data,message,id}' as message, octet_length(e.body) as bytes
    from json_to_recordset(${rows(sql, ranges)}) r(conversation_id text, writer text, after text, up_to text),
      lateral (${receivedFrom(sql, sql`r.conversation_id`, sql`r.writer`, inRange)}) e`;
  const eventsOf = groupBy(found, ({ conversation_id, writer }) => stateKey(conversation_id, writer));
  return ranges.map(({ conversation_id, writer, after }) => {
    const events = takeWithin(eventsOf.get(stateKey(conversation_id, writer)) ?? [], TURN_LIMIT);
    if (newestFirst) events.reverse();
    return {
      after_event: after,
      last_event: events.at(-1)?.event ?? after,
      messages: events.map(({ message }) => message),
      bytes: events.reduce((sum, { bytes }) => sum + bytes, 0),
    };
  });
}

/** Where a locked conversation's unanswered messages begin. */
export const answeredTo = ({ row }: TurnState, floor: string) =>
  row.answered_to && row.answered_to > floor ? row.answered_to : floor;
