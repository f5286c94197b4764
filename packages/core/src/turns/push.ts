// A webhook endpoint with `ack_timeout_seconds` gets the same turns as a claim does, one with each delivery.

import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import { writerOf } from "../log/append.ts";
import { attachTurn } from "../webhooks/deliveries.ts";
import { RECHECK_MS } from "./claim.ts";
import type { TurnRow } from "./rows.ts";
import type { TurnState } from "./state.ts";
import { stateKey } from "./state.ts";
import { type ConversationRef, lockStates, saveStates } from "./store.ts";
import { becomeTaker } from "./takers.ts";
import { answeredTo, readSpans, readTurnFacts, settleLastAnswer, type TurnFacts } from "./unanswered.ts";

/** A webhook cannot ask, so it gets the most. */
const HISTORY = 100;
/** Nothing wakes a delivery when another's turn ends, so it looks this often. */
const OTHER_HOLDER_MS = 1000;

/** A delivery of `message.received`. */
export interface MessageDelivery extends Scope {
  id: Id<"dlv">;
  endpoint_id: Id<"we">;
  event_id: Id<"evt">;
  conversation_id: Id<"conv">;
  /** The event's JSON. */
  body: string;
  burst?: Id<"evt">[] | null;
  turn_id?: Id<"turn"> | null;
}

const writerIn = ({ body }: MessageDelivery) => writerOf(JSON.parse(body).data) ?? "";

/** With neither field there is nothing to answer: staff have the conversation, or the messages have had their turn. */
export interface Pushed {
  turn?: TurnRow;
  /** The conversation is not free yet. */
  retryAt?: number;
}

/**
 * Gives a delivery a turn for all that is unanswered up to its last message. `keep` is for a reply, which belongs to the
 * turn that the delivery has, if that is still held.
 */
export async function openTurn(
  runtime: Runtime,
  delivery: MessageDelivery,
  leaseSeconds: number,
  keep = false,
): Promise<Pushed> {
  const conversation: Required<ConversationRef> = {
    ...scopeOf(delivery),
    id: delivery.conversation_id,
    writer: writerIn(delivery),
  };
  const attempt = () =>
    transact(runtime, async (tx) => {
      const state = (await lockStates(tx, [conversation])).get(stateKey(conversation.id, conversation.writer));
      if (!state) return undefined;
      const pushed = await open(tx, state, delivery, leaseSeconds, keep);
      saveStates(tx, [state]);
      if (pushed.turn || !keep) tx.send(attachTurn(tx.sql, delivery.id, pushed.turn?.id ?? null));
      return pushed;
    });
  const pushed = await attempt();
  if (pushed) return pushed;
  await transact(runtime, (tx) => becomeTaker(tx, conversation));
  return (await attempt()) ?? {};
}

async function open(
  tx: Transaction,
  state: TurnState,
  delivery: MessageDelivery,
  leaseSeconds: number,
  keep: boolean,
): Promise<Pushed> {
  const { sql, now } = tx;
  const { conversation_id, endpoint_id, event_id: last } = delivery;
  const own = state.holder?.endpoint_id === endpoint_id ? state.holder : undefined;
  if (keep && own?.last_event === last) return { turn: own };
  // An endpoint has one delivery of a conversation at a time, so its earlier turn was retried or cut off.
  if (own && !keep) state.release(own);
  const availableAt = state.row.available_at.getTime();
  if (state.holder) return { retryAt: Math.min(availableAt, now + OTHER_HOLDER_MS) };
  if (availableAt > now && state.turn?.ended_at) return { retryAt: availableAt };

  const [factsOf, before] = await Promise.all([readTurnFacts(tx, [state]), eventBefore(sql, delivery)]);
  const facts = factsOf.get(state.key);
  if (!facts) return {};
  if (!settleLastAnswer(state, facts)) return { retryAt: now + RECHECK_MS };
  state.row.answered_to = answeredTo(state, floorOf(state, facts, before));
  if (facts.with_staff) return {};

  const [{ span } = {}] = await readSpans(tx, [
    { conversation_id, writer: state.row.writer, after: state.row.answered_to, up_to: last },
  ]);
  const latest_message = span?.messages.at(-1);
  if (!span || !latest_message) return {};
  const terms = { history: HISTORY, history_of: "conversation", lease_seconds: leaseSeconds, endpoint_id } as const;
  const turn = state.open({ ...span, latest_message }, terms);
  // The delivery is owed to the endpoint all the same, though a newer one waits behind it.
  if (facts.latest_event !== last) state.personWrote();
  return { turn };
}

/** A delivery's own messages are never too old for a turn. Those before an endpoint's first delivery are. */
function floorOf({ row }: TurnState, { claims, floor }: TurnFacts, beforeDelivery: string): string {
  const isFirst = row.answered_to === null && !claims;
  return isFirst || beforeDelivery < floor ? beforeDelivery : floor;
}

async function eventBefore(sql: Queryable, { conversation_id, event_id, burst }: MessageDelivery): Promise<string> {
  const first = burst?.[0] ?? event_id;
  const [event] = await sql<{ id: string }[]>`
    select id from events where conversation_id = ${conversation_id} and id < ${first} order by id desc limit 1`;
  return event?.id ?? "";
}

/** Whether a claim, or this endpoint, has replied to the event in a turn. Another endpoint's reply is its own affair. */
export async function wasAnswered(sql: Queryable, delivery: MessageDelivery): Promise<boolean> {
  const { conversation_id, endpoint_id, event_id: last } = delivery;
  const found = await sql`
    select from turns
    where conversation_id = ${conversation_id} and writer = ${writerIn(delivery)} and after_event < ${last} and last_event >= ${last}
      and status = 'answered' and cardinality(answer) > 0 and coalesce(endpoint_id, ${endpoint_id}) = ${endpoint_id}
    order by id desc limit 1`;
  return found.count > 0;
}
