// A webhook endpoint with `ack_timeout_seconds` gets the same turns as a claim does, one with each delivery.

import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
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

export interface Push {
  conversation: Required<ConversationRef>;
  endpoint: Id<"we">;
  /** The first and last `message.received` events that the delivery carries. */
  first: Id<"evt">;
  last: Id<"evt">;
  leaseSeconds: number;
  /** For a reply, which belongs to the turn that the delivery has, if that is still held. */
  keep?: boolean;
}

/** With neither field there is nothing to answer: staff have the conversation, or the messages have had their turn. */
export interface Pushed {
  turn?: TurnRow;
  /** The conversation is not free yet. */
  retryAt?: number;
}

/** Opens a turn for all that is unanswered up to a delivery's last message. `record` commits along with it. */
export async function pushTurn(runtime: Runtime, push: Push, record: (tx: Transaction, pushed: Pushed) => void) {
  const { conversation } = push;
  const attempt = () =>
    transact(runtime, async (tx) => {
      const state = (await lockStates(tx, [conversation])).get(stateKey(conversation.id, conversation.writer));
      if (!state) return undefined;
      const pushed = await open(tx, state, push);
      saveStates(tx, [state]);
      record(tx, pushed);
      return pushed;
    });
  const pushed = await attempt();
  if (pushed) return pushed;
  await transact(runtime, (tx) => becomeTaker(tx, conversation));
  return (await attempt()) ?? {};
}

async function open({ sql, now }: Transaction, state: TurnState, push: Push): Promise<Pushed> {
  const { conversation, endpoint, last } = push;
  const own = state.holder?.endpoint_id === endpoint ? state.holder : undefined;
  if (push.keep && own?.last_event === last) return { turn: own };
  // An endpoint has one delivery of a conversation at a time, so its earlier turn was retried or cut off.
  if (own && !push.keep) state.release(own);
  const availableAt = state.row.available_at.getTime();
  if (state.holder) return { retryAt: Math.min(availableAt, now + OTHER_HOLDER_MS) };
  if (availableAt > now && state.turn?.ended_at) return { retryAt: availableAt };

  const [factsOf, before] = await Promise.all([readTurnFacts(sql, [state]), eventBefore(sql, push)]);
  const facts = factsOf.get(state.key);
  if (!facts) return {};
  if (!settleLastAnswer(state, facts)) return { retryAt: now + RECHECK_MS };
  state.row.answered_to = answeredTo(state, floorOf(state, facts, before));
  if (facts.with_staff) return {};

  const [{ span } = {}] = await readSpans(sql, [
    { conversation_id: conversation.id, writer: conversation.writer, after: state.row.answered_to, up_to: last },
  ]);
  const latest_message = span?.messages.at(-1);
  if (!span || !latest_message) return {};
  const terms = { history: HISTORY, history_of: "conversation", lease_seconds: push.leaseSeconds } as const;
  const turn = state.open({ ...span, latest_message }, { ...terms, endpoint_id: endpoint });
  // The delivery is owed to the endpoint all the same, though a newer one waits behind it.
  if (facts.latest_event !== last) state.personWrote();
  return { turn };
}

/** A delivery's own messages are never too old for a turn. Those before an endpoint's first delivery are. */
function floorOf({ row }: TurnState, { claims, floor }: TurnFacts, beforeDelivery: string): string {
  const isFirst = row.answered_to === null && !claims;
  return isFirst || beforeDelivery < floor ? beforeDelivery : floor;
}

async function eventBefore(sql: Queryable, { conversation, first }: Push): Promise<string> {
  const [event] = await sql<{ id: string }[]>`
    select id from events where conversation_id = ${conversation.id} and id < ${first} order by id desc limit 1`;
  return event?.id ?? "";
}

/** Whether a claim, or this endpoint, has replied to the event in a turn. Another endpoint's reply is its own affair. */
export async function wasAnswered(sql: Queryable, { conversation, endpoint, last }: Push): Promise<boolean> {
  const found = await sql`
    select from turns
    where conversation_id = ${conversation.id} and writer = ${conversation.writer} and after_event < ${last} and last_event >= ${last}
      and status = 'answered' and cardinality(answer) > 0 and coalesce(endpoint_id, ${endpoint}) = ${endpoint}
    order by id desc limit 1`;
  return found.count > 0;
}
