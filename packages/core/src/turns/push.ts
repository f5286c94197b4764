// A webhook endpoint with `ack_timeout_seconds` gets the same turns as a claim does, one with each delivery.

import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import { type Batcher, createBatcher } from "@switchboard/shared/runtime/batcher";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import { groupBy } from "@switchboard/shared/util/collections";
import { writerOf } from "../log/append.ts";
import { lastEventIds } from "../log/queries.ts";
import type { DeliveryRow } from "../webhooks/deliveries.ts";
import { attachTurns } from "../webhooks/deliveries.ts";
import { RECHECK_MS } from "./claim.ts";
import type { TurnRow, Writer } from "./rows.ts";
import { stateKey, type TurnState } from "./state.ts";
import { lockStates, saveStates } from "./store.ts";
import { becomeTaker } from "./takers.ts";
import { answeredTo, readSpans, readTurnFacts, settleLastAnswer, type TurnFacts } from "./unanswered.ts";

/** A webhook cannot ask, so it gets the most. */
const HISTORY = 100;
/** Nothing wakes a delivery when another's turn ends, so it looks this often. */
const OTHER_HOLDER_MS = 1000;
const MAX_KNOWN_APPS = 10_000;

/** A delivery of `message.received`. */
export interface MessageDelivery
  extends Scope,
    Pick<DeliveryRow, "id" | "endpoint_id" | "event_id" | "burst" | "turn_id"> {
  conversation_id: Id<"conv">;
  /** The event's JSON. */
  body: string;
}

const writerIn = ({ body }: MessageDelivery): Writer => writerOf(JSON.parse(body).data) ?? "";

/** With neither field there is nothing to answer: staff have the conversation, or the messages have had their turn. */
interface Pushed {
  turn?: TurnRow;
  /** The conversation is not free yet. */
  retryAt?: number;
}

/** A delivery that wants a turn for all that is unanswered up to its last message. */
interface Opening {
  delivery: MessageDelivery;
  leaseSeconds: number;
  /** For a reply, which belongs to the turn that the delivery has, if that is still held. */
  keep?: boolean;
}

type Locked = Opening & { state: TurnState; pushed?: Pushed };

export type OpenTurn = (opening: Opening) => Promise<Pushed>;

/** An app's deliveries that want their turns at the same time share one transaction. No app waits for another's. */
export function createTurnOpener(runtime: Runtime): OpenTurn {
  const batchers = new Map<string, Batcher<Opening, Pushed | undefined>>();
  const run = (openings: Opening[]) => transact(runtime, (tx) => lockAndOpen(tx, openings));
  return async (opening) => {
    if (batchers.size >= MAX_KNOWN_APPS) batchers.clear();
    const { app_id } = opening.delivery;
    const submit = batchers.get(app_id) ?? createBatcher({ run, ownerOf: ({ delivery }) => delivery.conversation_id });
    batchers.set(app_id, submit);
    const pushed = await submit(opening);
    if (pushed) return pushed;
    await transact(runtime, (tx) => becomeTaker(tx, opening.delivery));
    return (await submit(opening)) ?? {};
  };
}

/** Gives nothing for a conversation that has no state, as before its app's first turn. */
async function lockAndOpen(tx: Transaction, openings: Opening[]): Promise<(Pushed | undefined)[]> {
  const refs = openings.map(({ delivery: it }) => ({ ...scopeOf(it), id: it.conversation_id, writer: writerIn(it) }));
  const states = await lockStates(tx, refs);
  const all = refs.map(({ id, writer }, index): Locked | undefined => {
    const state = states.get(stateKey(id, writer));
    return state && { ...(openings[index] as Opening), state };
  });
  const locked = all.filter((it) => it !== undefined);
  // The deliveries of one conversation to several endpoints go one after another.
  const byState = groupBy(locked, ({ state }) => state);
  for (const round of groupBy(locked, (it) => byState.get(it.state)?.indexOf(it)).values()) await open(tx, round);
  saveStates(tx, [...byState.keys()]);
  const attached = locked.filter(
    ({ pushed, keep, delivery }) => !keep || (pushed?.turn && pushed.turn.id !== delivery.turn_id),
  );
  attachTurns(tx, new Map(attached.map(({ delivery, pushed }) => [delivery.id, pushed?.turn?.id ?? null])));
  return all.map((it) => it && (it.pushed ?? {}));
}

/** What a delivery gets if its conversation is not free for a new turn. */
function unlessFree({ state, delivery, keep }: Locked, now: number): Pushed | undefined {
  const own = state.holder?.endpoint_id === delivery.endpoint_id ? state.holder : undefined;
  if (keep && own?.last_event === delivery.event_id) return { turn: own };
  // An endpoint has one delivery of a conversation at a time, so its earlier turn was retried or cut off.
  if (own && !keep) state.release(own);
  const availableAt = state.row.available_at.getTime();
  if (state.holder) return { retryAt: Math.min(availableAt, now + OTHER_HOLDER_MS) };
  return availableAt > now && state.turn?.ended_at ? { retryAt: availableAt } : undefined;
}

/** Sets `pushed` on each, unless it has nothing to answer. */
async function open(tx: Transaction, round: Locked[]): Promise<void> {
  for (const it of round) it.pushed = unlessFree(it, tx.now);
  const free = round.filter(({ pushed }) => !pushed);
  if (free.length === 0) return;
  const states = free.map(({ state }) => state);
  const conversations = free.map(({ delivery }) => delivery.conversation_id);
  const firsts = free.map(({ delivery }) => delivery.burst?.[0] ?? delivery.event_id);
  const [factsOf, before] = await Promise.all([readTurnFacts(tx, states), lastEventIds(tx.sql, conversations, firsts)]);
  const ready = free.flatMap((it, index) => {
    const { state, delivery } = it;
    const facts = factsOf.get(state.key);
    if (facts && !settleLastAnswer(state, facts)) it.pushed = { retryAt: tx.now + RECHECK_MS };
    if (!facts || it.pushed) return [];
    const after = answeredTo(state, floorOf(state, facts, before[index] ?? ""));
    state.row.answered_to = after;
    const { conversation_id, writer } = state.row;
    return facts.with_staff ? [] : { it, facts, range: { conversation_id, writer, after, up_to: delivery.event_id } };
  });
  const ranges = ready.map(({ range }) => range);
  for (const [index, { span, stands }] of (await readSpans(tx, ranges)).entries()) {
    const [{ it, facts }, latest_message] = [ready[index] as (typeof ready)[number], span.messages.at(-1)];
    if (!latest_message || !stands) continue;
    const { endpoint_id, event_id } = it.delivery;
    const terms = {
      history: HISTORY,
      history_of: "conversation",
      lease_seconds: it.leaseSeconds,
      endpoint_id,
    } as const;
    it.pushed = { turn: it.state.open({ ...span, latest_message }, terms) };
    // The delivery is owed to the endpoint all the same, though a newer one waits behind it.
    if (facts.latest_event !== event_id) it.state.personWrote();
  }
}

/** A delivery's own messages are never too old for a turn. Those before an endpoint's first delivery are. */
function floorOf({ row }: TurnState, { claims, floor }: TurnFacts, beforeDelivery: string): string {
  const isFirst = row.answered_to === null && !claims;
  return isFirst || beforeDelivery < floor ? beforeDelivery : floor;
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
