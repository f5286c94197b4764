import { presentTurns } from "@switchboard/core/turns/present";
import { readTurns, type TurnRow } from "@switchboard/core/turns/rows";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { indexBy } from "@switchboard/shared/util/collections";

export type TurnReads = ReturnType<typeof createTurnReads>;

/** A history can weigh a megabyte. */
const PRESENTED_AT_ONCE = 32;

/** Requests for single turns share their reads, since an agent answers all the turns of a claim at once. */
export function createTurnReads({ sql, clock }: Runtime) {
  return {
    /** Of any app: the caller checks whose it is. */
    find: createBatcher({
      async run(ids: string[]) {
        const byId = indexBy(await readTurns(sql, ids), ({ id }) => id as string);
        return ids.map((id) => byId.get(id));
      },
    }),
    present: createBatcher({
      run: (turns: TurnRow[]) => presentTurns(sql, turns, clock.now(), 1),
      ownerOf: ({ app_id }) => app_id,
      maxItems: PRESENTED_AT_ONCE,
    }),
  };
}
