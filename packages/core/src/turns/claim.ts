import { DAY } from "@switchboard/shared/contract/limits";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { MAX_WINDOWS } from "../webhooks/merging.ts";
import { readTurns, type StateRow, type TurnRow } from "./rows.ts";
import type { Terms, TurnState } from "./state.ts";
import { saveStates, toStates } from "./store.ts";
import { answeredTo, readSpans, readTurnFacts, settleLastAnswer } from "./unanswered.ts";

/** A join that nobody greeted within this time is no longer news. */
const START_LASTS_MS = DAY;
/** When to look again at a conversation whose last answer is being sent, or whose next message is being downloaded. */
export const RECHECK_MS = 200;

/** Which conversations a claim would take. */
export interface Wanted extends Scope {
  merge_window_ms: number;
  on_start: boolean;
}

export interface Claimed {
  turns: TurnRow[];
  /** The limit was reached, so more may be ready. */
  isFull: boolean;
  /** When to claim again, if anything else waits: when a merge window, a lease or a delay ends. */
  nextAt?: number;
}

/** The rows of `turn_states` that wait, as the index `turn_states_waiting` has them. `starts` is a boolean. */
const waiting = (sql: Queryable, now: number) => sql`
  (reason = 'started') = starts and attempts < 5 and waiting_since is not null
  and waiting_since > case when starts then ${iso(now - START_LASTS_MS)}::timestamptz else '-infinity' end`;

const kinds = (sql: Queryable, onStart: boolean) =>
  sql`unnest(array[false, nullif(${onStart}::boolean, false)]) starts`;

/** Opens turns for up to `limit` of the conversations that have waited longest. */
export async function claimTurns(tx: Transaction, wanted: Wanted, terms: Terms, limit: number): Promise<Claimed> {
  const { sql, now } = tx;
  const locked = await sql<StateRow[]>`
    select s.* from ${kinds(sql, wanted.on_start)}, lateral (
      select * from turn_states
      where ${inScope(sql, wanted)} and ${waiting(sql, now)} and ${isClaimable(sql, wanted.merge_window_ms, now)}
      order by waiting_since limit ${limit} for no key update skip locked) s
    order by waiting_since limit ${limit}`;
  const turns = locked.length > 0 ? await openTurns(tx, locked, terms) : [];
  if (locked.length === limit) return { turns, isFull: true };
  const [{ next }] = await sql<[{ next: Date | null }]>`
    select min(s.at) as next from ${kinds(sql, wanted.on_start)}, lateral (
      select min(${claimableAt(sql, wanted.merge_window_ms)}) as at from turn_states
      where ${inScope(sql, wanted)} and ${waiting(sql, now)}) s`;
  // One that is due already was locked by another, who may yet roll back.
  const nextAt = next ? (next.getTime() > now ? next.getTime() : now + RECHECK_MS) : undefined;
  return { turns, isFull: false, nextAt };
}

async function openTurns(tx: Transaction, locked: StateRow[], terms: Terms): Promise<TurnRow[]> {
  const { sql, now } = tx;
  const previous = await readTurns(
    sql,
    locked.flatMap(({ turn_id }) => turn_id ?? []),
  );
  const states = [...toStates(locked, previous, now).values()];
  const factsOf = await readTurnFacts(sql, states);
  const ready = states.flatMap((state) => {
    const facts = factsOf.get(state.key);
    if (!facts || facts.with_staff) state.rest();
    else if (facts.downloading || !settleLastAnswer(state, facts)) state.postpone(RECHECK_MS);
    else return { state, facts };
    return [];
  });
  const spans = await readSpans(
    sql,
    ready.map(({ state, facts }) => ({
      conversation_id: state.row.conversation_id,
      writer: state.row.writer,
      after: answeredTo(state, facts.floor),
    })),
  );
  const unsent = await sql<{ id: string }[]>`
    select id from messages where id = any(${spans.flatMap(({ messages }) => messages)}::text[]) and status = 'unsent'`;
  const stands = (message: string) => !unsent.some(({ id }) => id === message);
  const turns = ready.flatMap(({ state, facts: { latest_message } }, index) => {
    const span = spans[index];
    if (span && isDue(state, span.messages.filter(stands))) return state.open({ ...span, latest_message }, terms);
    // All were taken back. Past a turn's limit, others may follow.
    if (span?.messages.length) state.row.answered_to = span.last_event;
    if (!span?.messages.length || span.messages.at(-1) === latest_message) state.rest();
    return [];
  });
  saveStates(tx, states);
  return turns;
}

const isDue = ({ row }: TurnState, messages: string[]) => messages.length > 0 || row.reason === "started";

/** Which of these claims, by index, may have a turn waiting. It finds what no wake-up announced, in one query. */
export async function findClaimable(sql: Queryable, claims: Wanted[], now: number): Promise<number[]> {
  const numbered = claims.map((claim, index) => ({ ...claim, index }));
  const found = await sql<{ index: number }[]>`
    select index from json_to_recordset(${rows(sql, numbered)}) w(index int, app_id text, livemode boolean, on_start boolean)
    where (
      select true from unnest(array[false, nullif(w.on_start, false)]) starts, lateral (
        select from turn_states
        where app_id = w.app_id and livemode = w.livemode and ${waiting(sql, now)} and available_at <= ${iso(now)}
        limit 1) s
      limit 1)`;
  return found.map(({ index }) => index);
}

/** When a row of `turn_states` can be claimed: `burstEndsAt`, or the end of its lease or delay if that is later. */
const claimableAt = (sql: Queryable, windowMs: number) => sql`greatest(available_at, least(
  heard_at + ${windowMs}::int * interval '1 ms', burst_since + ${MAX_WINDOWS * windowMs}::int * interval '1 ms'))`;

const isClaimable = (sql: Queryable, windowMs: number, now: number) =>
  sql`${claimableAt(sql, windowMs)} <= ${iso(now)}::timestamptz`;
