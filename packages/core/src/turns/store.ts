import type { Id } from "@switchboard/shared/contract/ids";
import { withDates } from "@switchboard/shared/postgres/functions";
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

/** A state as the SQL functions give it. */
export interface StoredState {
  row: StateRow;
  turn: TurnRow | null;
}

/**
 * Locks the turn states of conversations, and makes those that are missing. An app that takes no turns has none, and
 * nothing is written for it. This lock comes after the conversation's, and before any lane's.
 * `known` are states that came with an earlier read, and may spare this one.
 */
export async function lockStates(
  tx: Transaction,
  conversations: ConversationRef[],
  known: StoredState[] = [],
): Promise<States> {
  if (conversations.length === 0) return new Map();
  const wanted = uniqueBy(conversations, ({ id, writer }) => stateKey(id, writer)).map(
    ({ id, writer, app_id, livemode }) => ({ id, writer: writer ?? "", app_id, livemode }),
  );
  if (tx.assumes) {
    const isWhole = (states: States) => wanted.every(({ id, writer }) => states.has(stateKey(id, writer as Writer)));
    let states = toStates(known, tx.now);
    if (!isWhole(states)) states = toStates(await tx.read<StoredState[]>("read_states", wanted), tx.now);
    if (isWhole(states)) {
      holdStates(tx, [...states.values()]);
      return states;
    }
  }
  return toStates(await tx.write<StoredState[]>("lock_states", wanted, iso(tx.now))(), tx.now);
}

export interface NamedTurn {
  id: Id<"turn">;
  stored: StoredState;
  downloading: boolean;
}

/** The states that these turns belong to, of any app, with no lock. */
export const readTurnStates = async (tx: Transaction, ids: string[]) =>
  ids.length > 0 ? tx.read<NamedTurn[]>("read_turn_states", ids) : [];

/** Locks states that were read without a lock, and checks that they have not changed since. */
export function holdStates(tx: Transaction, states: TurnState[]): void {
  const versions = states.map(({ row: { conversation_id: id, writer, version } }) => ({ id, writer, version }));
  if (versions.length > 0) tx.write("hold_states", versions);
}

/** The `scopeKey` of each of these that takes turns. */
export async function readTakers(tx: Transaction, of: Scope[]): Promise<Set<string>> {
  const takers = await tx.read<Scope[]>("read_takers", uniqueBy(of, scopeKey).map(scopeOf));
  return new Set(takers.map(scopeKey));
}

/** None of the others can begin to take turns until the transaction ends. If one has, the transaction fails as contention. */
export function holdNonTakers(tx: Transaction, of: Scope[], takers: Set<string>): void {
  const others = uniqueBy(of, scopeKey).filter((scope) => !takers.has(scopeKey(scope)));
  if (others.length > 0) tx.write("hold_non_takers", others.map(scopeOf));
}

export function toStates(stored: StoredState[], now: number): States {
  return indexBy(
    stored.map(({ row, turn }) => new TurnState(withDates(row), withDates(turn) ?? undefined, now)),
    ({ key }) => key,
  );
}

/** Writes locked states with the turns that changed, and wakes the claims and holders that wait for them. */
export function saveStates(tx: Transaction, states: TurnState[]): void {
  if (states.length === 0) return;
  const changed = states.map(({ row }) => row);
  const turns = states.flatMap(({ changedTurns }) => [...changedTurns]);
  tx.write("save_states", changed, turns.length > 0 ? turns : null);
  const claimable = states.filter(({ row, holder }) => row.waiting_since && !holder).map(({ row }) => scopeKey(row));
  const closed = turns.filter(({ status }) => status !== "open").map(({ id }) => id);
  tx.afterCommit(() => announce(tx.runtime, [...claimable, ...closed]));
}

/** A pushed turn's delivery waits at the head of its lane, which must look again once the holder has let go. */
export function wakeDeliveries(tx: Transaction, turns: TurnRow[]): void {
  const lanes = turns.flatMap(({ app_id, endpoint_id, conversation_id, ended_at }) =>
    endpoint_id && ended_at ? webhookLane(app_id, endpoint_id, conversation_id) : [],
  );
  hurryLanes(tx, lanes);
}

// Wake-ups for requests that wait. One names an app and mode that may have a turn to claim, or a turn that is no
// longer open. They carry no state, so a lost one only costs the time until the next sweep.

export const turnsTopic = ({ redisKey }: Runtime) => redisKey("turns");

async function announce(runtime: Runtime, names: string[]): Promise<void> {
  if (names.length > 0) await runtime.redis.publish(turnsTopic(runtime), [...new Set(names)].join(" "));
}
