import { presentTurns } from "@switchboard/core/turns/present";
import { findTurn, type TurnRow } from "@switchboard/core/turns/rows";
import { errors } from "@switchboard/shared/contract/errors";
import type { Turn } from "@switchboard/shared/contract/turns";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Call } from "../http/route.ts";

export async function getTurn({ runtime, caller, id }: Call): Promise<TurnRow> {
  const turn = await findTurn(runtime.sql, caller.scope, id);
  if (!turn) throw errors.notFound("turn");
  return turn;
}

export const present = ({ sql, clock }: Runtime, turns: TurnRow[]) => presentTurns(sql, turns, clock.now());

export async function presentOne(runtime: Runtime, row: TurnRow): Promise<Turn> {
  const [turn] = await present(runtime, [row]);
  if (!turn) throw errors.notFound("turn");
  return turn;
}
