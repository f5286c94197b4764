import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeKey, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy, uniqueBy } from "@switchboard/shared/util/collections";
import { hurryLanes } from "../lanes/manage.ts";
import { webhookLane } from "../lanes/names.ts";
import type { StateRow, TurnRow, Writer } from "./rows.ts";
import { stateKey, TurnState } from "./state.ts";

/** Without a writer, it stands for all the writers of a group. */
export type ConversationRef = Scope & { id: Id<"conv">; writer?: Writer };
/** By `stateKey`. */
export type States = Map<string, TurnState>;

export const statesIn = (states: States, conversation: Id<"conv">) =>
  [...states.values()].filter(({ row }) => row.conversation_id === conversation);

/** The key of the advisory lock that orders an app's first turn with whatever is being written just then. */
export const takerLock = (scope: Scope) => `turns/${scopeKey(scope)}`;

/**
 * Locks the turn states of conversations, and makes those that are missing. An app that takes no turns has none, and
 * nothing is written for it. This lock comes after the conversation's, and before any lane's.
 */
export async function lockStates({ sql, now }: Transaction, conversations: ConversationRef[]): Promise<States> {
  if (conversations.length === 0) return new Map();
  const wanted = uniqueBy(conversations, ({ id, writer }) => stateKey(id, writer)).map(
    ({ id, writer, app_id, livemode }) => ({ id, writer: writer ?? "", app_id, livemode }),
  );
  const given = () =>
    sql`json_to_recordset(${rows(sql, wanted)}) w(id text, writer text, app_id text, livemode boolean)`;
  const named = (lock = sql``) => sql`
    select s.* from ${given()}, lateral (
      select * from turn_states
      where conversation_id = w.id and writer between w.writer and coalesce(nullif(w.writer, ''), '~')
      order by writer offset 0 ${lock}) s`;
  // Three statements, since each must see what the last holder of the lock before it wrote.
  const [, , states, turns] = await sql.batch([
    shareTakerLocks(sql, wanted),
    // DO UPDATE locks a row that exists even when it changes nothing.
    sql`
      insert into turn_states (conversation_id, writer, app_id, livemode, available_at)
      select w.id, w.writer, w.app_id, w.livemode, ${iso(now)}::timestamptz
      from ${given()},
        lateral (select app_id from turn_takers where app_id = w.app_id and livemode = w.livemode limit 1) taker,
        lateral (select kind from conversations where id = w.id and app_id || '' = taker.app_id for key share) unerased
      where w.writer = '' and kind is null or (select true from contacts where id = w.writer for key share)
      order by w.id collate "C", w.writer collate "C"
      on conflict (conversation_id, writer) do update set attempts = 0 where false`,
    sql<StateRow[]>`${named(sql`for no key update`)}`,
    sql<TurnRow[]>`select * from turns where id = any(array(select turn_id from (${named()}) named))`,
  ]);
  return toStates(states, turns, now);
}

/** The `scopeKey` of each of these that takes turns. No other can begin to until the transaction ends. */
export async function lockTakers({ sql, send }: Transaction, of: Scope[]): Promise<Set<string>> {
  const scopes = uniqueBy(of, scopeKey).map(scopeOf);
  const [, takers] = await send(
    shareTakerLocks(sql, scopes),
    sql<Scope[]>`
      select t.* from json_to_recordset(${rows(sql, scopes)}) s(app_id text, livemode boolean),
        lateral (select app_id, livemode from turn_takers where app_id = s.app_id and livemode = s.livemode limit 1) t`,
  );
  return new Set(takers.map(scopeKey));
}

const shareTakerLocks = (sql: Queryable, scopes: Scope[]) => sql`
  select pg_advisory_xact_lock_shared(hashtextextended(name, 0))
  from unnest(${[...new Set(scopes.map(takerLock))]}::text[]) name`;

export function toStates(states: StateRow[], turns: TurnRow[], now: number): States {
  const turnOf = indexBy(turns, ({ id }) => id);
  return new Map(
    states.map((row) => [
      stateKey(row.conversation_id, row.writer),
      new TurnState(row, turnOf.get(row.turn_id ?? "turn_"), now),
    ]),
  );
}

/** Writes locked states with the turns that changed, and wakes the claims and holders that wait for them. */
export function saveStates(tx: Transaction, states: TurnState[]): void {
  if (states.length === 0) return;
  const { sql } = tx;
  const changed = states.map(({ row }) => row);
  const turns = states.flatMap(({ changedTurns }) => [...changedTurns]);
  tx.send(sql`
    update turn_states s set answered_to = n.answered_to, waiting_since = n.waiting_since, reason = n.reason,
      burst_since = n.burst_since, heard_at = n.heard_at, attempts = n.attempts, turn_id = n.turn_id,
      available_at = n.available_at
    from json_populate_recordset(null::turn_states, ${rows(sql, changed)}) n
    where s.conversation_id = any(array[n.conversation_id]) and s.writer = any(array[n.writer])`);
  if (turns.length > 0) {
    tx.send(sql`
      insert into turns select * from json_populate_recordset(null::turns, ${rows(sql, turns)})
      on conflict (id) do update set status = excluded.status, sends = excluded.sends, answer = excluded.answer,
        error = excluded.error, expires_at = excluded.expires_at, ended_at = excluded.ended_at`);
  }
  const claimable = states.filter(({ row, holder }) => row.waiting_since && !holder).map(({ row }) => scopeKey(row));
  const closed = turns.filter(({ status }) => status !== "open").map(({ id }) => id);
  tx.afterCommit(() => announce(tx.runtime, [...claimable, ...closed]));
}

/** A pushed turn's delivery waits at the head of its lane, which must look again once the holder has let go. */
export async function wakeDeliveries(tx: Transaction, turns: TurnRow[]): Promise<void> {
  const lanes = turns.flatMap(({ app_id, endpoint_id, conversation_id, ended_at }) =>
    endpoint_id && ended_at ? webhookLane(app_id, endpoint_id, conversation_id) : [],
  );
  if (lanes.length > 0) await hurryLanes(tx, { lanes });
}

// Wake-ups for requests that wait. One names an app and mode that may have a turn to claim, or a turn that is no
// longer open. They carry no state, so a lost one only costs the time until the next sweep.

export const turnsTopic = ({ redisKey }: Runtime) => redisKey("turns");

async function announce(runtime: Runtime, names: string[]): Promise<void> {
  if (names.length > 0) await runtime.redis.publish(turnsTopic(runtime), [...new Set(names)].join(" "));
}
