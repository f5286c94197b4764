import { presentTurns } from "@switchboard/core/turns/present";
import { findTurn, readTurns, type TurnRow } from "@switchboard/core/turns/rows";
import { errors } from "@switchboard/shared/contract/errors";
import type { Turn } from "@switchboard/shared/contract/turns";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Call, Kept } from "../http/route.ts";

export async function getTurn({ runtime, caller, id }: Call): Promise<TurnRow> {
  const turn = await findTurn(runtime.sql, caller.scope, id);
  if (!turn) throw errors.notFound("turn");
  return turn;
}

export const present = ({ sql, clock }: Runtime, turns: TurnRow[]) => presentTurns(sql, turns, clock.now());

export async function presentOne(runtime: Runtime, row: TurnRow | undefined): Promise<Turn> {
  const [turn] = await present(runtime, row ? [row] : []);
  if (!turn) throw errors.notFound("turn");
  return turn;
}

// A turn holds a person's words, so an idempotency record keeps only its id, and a repeat reads the turn again.
export const KEPT_TURN: Kept<Turn> = {
  store: ({ id }) => id,
  restore: async (runtime, id) => presentOne(runtime, (await readTurns(runtime.sql, [id]))[0]),
};

export const KEPT_TURNS: Kept<{ data: Turn[] }> = {
  store: ({ data }) => data.map(({ id }) => id).join(),
  async restore(runtime, ids) {
    const turns = await readTurns(runtime.sql, ids.split(","));
    return {
      data: await present(
        runtime,
        turns.toSorted((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id)),
      ),
    };
  },
};
