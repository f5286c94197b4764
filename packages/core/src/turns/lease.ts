// What a turn's holder can do with it, apart from sending.

import { errors } from "@switchboard/shared/contract/errors";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { findTurn, readTurns, type TurnRow } from "./rows.ts";
import { stateKey, type TurnState } from "./state.ts";
import { lockStates, type States, saveStates, wakeDeliveries } from "./store.ts";

/** A turn, and the locked state of its conversation. */
export interface Lease {
  state: TurnState;
  turn: TurnRow;
}

/** The named turns of conversations whose states are locked. */
export async function readLeases({ sql }: Transaction, states: States, ids: string[]): Promise<Map<string, Lease>> {
  const latest = [...states.values()].flatMap(({ turn }) => (turn && ids.includes(turn.id) ? turn : []));
  const known = new Set<string>(latest.map(({ id }) => id));
  const older = await readTurns(
    sql,
    ids.filter((id) => !known.has(id)),
  );
  const leases = new Map<string, Lease>();
  for (const turn of [...latest, ...older]) {
    const state = states.get(stateKey(turn.conversation_id, turn.writer));
    if (state) leases.set(turn.id, { state, turn });
  }
  return leases;
}

/** Locks a turn, lets `act` change it, and saves that. A delivery that waits for the turn is not woken. */
export async function withLease<T>(tx: Transaction, scope: Scope, id: string, act: (lease: Lease) => T): Promise<T> {
  const found = await findTurn(tx.sql, scope, id);
  const states = found && (await lockStates(tx, [{ ...scope, id: found.conversation_id, writer: found.writer }]));
  const lease = states && (await readLeases(tx, states, [id])).get(id);
  if (!lease) throw errors.notFound("turn");
  const result = act(lease);
  if (lease.state.changedTurns.size > 0) saveStates(tx, [lease.state]);
  return result;
}

/** Like `withLease`, for a request of the holder's. */
export async function actAsHolder<T>(tx: Transaction, scope: Scope, id: string, act: (lease: Lease) => T): Promise<T> {
  const [result, changed] = await withLease(tx, scope, id, (lease) => [act(lease), lease.state.changedTurns] as const);
  wakeDeliveries(tx, [...changed]);
  return result;
}

export const holds = ({ state, turn }: Lease) => state.holder === turn;

export function turnEnded({ state, turn }: Lease): ServiceError {
  const status = state.statusOf(turn);
  // Still `open` by this clock, but given to another by one that runs ahead.
  return errors.turnOver(status === "open" ? "expired" : status, { conversation: turn.conversation_id });
}

export function extendLease(lease: Lease, seconds: number | undefined): TurnRow {
  if (!holds(lease)) throw turnEnded(lease);
  lease.state.extend(lease.turn, seconds ?? lease.turn.lease_seconds);
  return lease.turn;
}

/** Gives a turn back. Doing so again is harmless until it has gone to another. */
export function releaseLease(lease: Lease, options: { delaySeconds?: number; error?: string }): TurnRow {
  const { state, turn } = lease;
  if (holds(lease)) state.release(turn, options);
  else if (turn.status === "taken_over") state.letGo(turn);
  else if (state.turn !== turn || !turn.ended_at || turn.status === "answered") throw turnEnded(lease);
  return turn;
}
