// When two conversations become one, their logs do too, and one mark must say how far both are answered.

import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { TurnState } from "./state.ts";
import { saveStates } from "./store.ts";

const markOf = ({ row }: TurnState) => row.answered_to ?? "";

/** Not while a turn is held, nor if the later mark would pass over a message that waits for its answer. */
export async function canMergeTurns(sql: Queryable, into?: TurnState, from?: TurnState): Promise<boolean> {
  if (!into || !from) return true;
  if (into.holder || from.holder || from.row.waiting_since) return false;
  if (!into.row.waiting_since) return true;
  const { conversation_id, writer } = into.row;
  const passed =
    await sql`select from last_received(${conversation_id}, ${writer}, ${markOf(into)}, ${markOf(from)}, 1)`;
  return passed.count === 0;
}

export async function mergeTurns(tx: Transaction, into?: TurnState, from?: TurnState): Promise<void> {
  if (!into || !from) return;
  if (markOf(from) > markOf(into)) Object.assign(into.row, { answered_to: markOf(from), turn_id: from.row.turn_id });
  saveStates(tx, [into]);
  await tx.sql`
    update turns set conversation_id = ${into.row.conversation_id} 
    where conversation_id = ${from.row.conversation_id} and writer = ${from.row.writer}`;
}
