// A webhook endpoint with `ack_timeout_seconds` gets the same turns as a claim does, one with each delivery.

import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import { type Batcher, createBatcher } from "@switchboard/shared/runtime/batcher";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Transaction, transact, transactAssuming } from "@switchboard/shared/runtime/transaction";
import { writerOf } from "../log/append.ts";
import { type Attached, attachTurns, type DeliveryRow } from "../webhooks/deliveries.ts";
import { TURN_LIMIT } from "../webhooks/merging.ts";
import { RECHECK_MS } from "./claim.ts";
import type { TurnRow, Writer } from "./rows.ts";
import type { TurnState } from "./state.ts";
import { holdStates, lockStates, saveStates } from "./store.ts";
import { becomeTaker } from "./takers.ts";
import { type Found, spanOf, type Unanswered, withStates } from "./unanswered.ts";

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

export type OpenTurn = (opening: Opening) => Promise<Pushed>;

/** An app's deliveries that want their turns at the same time share one read and one write. No app waits for another's. */
export function createTurnOpener(runtime: Runtime): OpenTurn {
  const batchers = new Map<string, Batcher<Opening, Pushed | undefined>>();
  const run = (openings: Opening[]) => transactAssuming(runtime, (tx) => openTurns(tx, openings));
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

function rangeOf({ delivery }: Opening) {
  const { conversation_id: id, burst, event_id: last } = delivery;
  return { ...scopeOf(delivery), id, writer: writerIn(delivery), first: burst?.[0] ?? last, last };
}

/** Reads without locks, unless this is a second try or a state has yet to be made. */
async function readUnanswered(tx: Transaction, ranges: ReturnType<typeof rangeOf>[]): Promise<Unanswered[]> {
  const read = async () => withStates(await tx.read<Found[]>("read_unanswered", ranges, TURN_LIMIT.messages), tx.now);
  const found = tx.assumes ? await read() : [];
  if (found.length === ranges.length) return found;
  await lockStates(tx, ranges);
  return read();
}

/** Gives nothing for a conversation that has no state, as before its app's first turn. */
async function openTurns(tx: Transaction, openings: Opening[]): Promise<(Pushed | undefined)[]> {
  const found = await readUnanswered(tx, openings.map(rangeOf));
  const results = openings.map((): Pushed | undefined => undefined);
  const opened = new Set<TurnState>();
  const attached: Attached[] = [];
  for (const unanswered of found) {
    const [{ state }, index] = [unanswered, unanswered.nth - 1];
    const opening = openings[index] as Opening;
    // What was read for a second endpoint no longer holds once the first has changed the state.
    const busy = unlessFree(opening, state, tx.now) ?? (opened.has(state) ? { retryAt: tx.now } : undefined);
    const pushed = busy ?? open(opening, unanswered, tx.now);
    if (!busy) opened.add(state);
    const [{ id, turn_id: had = null }, turn_id] = [opening.delivery, pushed.turn?.id ?? null];
    if (turn_id !== had && (turn_id || !opening.keep)) attached.push({ id, turn_id });
    results[index] = pushed;
  }
  const states = [...new Set(found.map(({ state }) => state))];
  const changed = states.filter((state) => opened.has(state) || state.changedTurns.size > 0);
  holdStates(tx, changed);
  saveStates(tx, changed);
  attachTurns(tx, attached);
  return results;
}

/** What a delivery gets if its conversation is not free for a new turn. */
function unlessFree({ delivery, keep }: Opening, state: TurnState, now: number): Pushed | undefined {
  const own = state.holder?.endpoint_id === delivery.endpoint_id ? state.holder : undefined;
  if (keep && own?.last_event === delivery.event_id) return { turn: own };
  // An endpoint has one delivery of a conversation at a time, so its earlier turn was retried or cut off.
  if (own && !keep) state.release(own);
  const availableAt = state.row.available_at.getTime();
  if (state.holder) return { retryAt: Math.min(availableAt, now + OTHER_HOLDER_MS) };
  return availableAt > now && state.turn?.ended_at ? { retryAt: availableAt } : undefined;
}

function open({ delivery, leaseSeconds: lease_seconds }: Opening, unanswered: Unanswered, now: number): Pushed {
  const { state, dropped_as, after, with_staff, latest_event } = unanswered;
  if (dropped_as === "undecided") return { retryAt: now + RECHECK_MS };
  state.row.answered_to = after;
  const { span, stands } = spanOf(unanswered);
  if (with_staff || !stands) return {};
  const { endpoint_id, event_id } = delivery;
  const terms = { history: HISTORY, history_of: "conversation", lease_seconds, endpoint_id } as const;
  const turn = state.open({ ...span, latest_message: span.messages.at(-1) ?? null }, terms);
  // The delivery is owed to the endpoint all the same, though a newer one waits behind it.
  if (latest_event !== event_id) state.personWrote();
  return { turn };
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
