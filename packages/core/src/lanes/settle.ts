import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { ClaimedItem } from "./claim.ts";
import { atOnce } from "./enqueue.ts";
import type { Step } from "./handler.ts";

export interface Settlement<Item, Outcome> {
  head: ClaimedItem<Item>;
  step: Step<Outcome>;
  /** Gives the lane up even if it is due. Otherwise the claim goes on with the next head. */
  givesWay?: boolean;
}

/** What became of the lane: its next head, the time it is due again, or neither if it is gone or another's. */
export interface Settled<Item> {
  next?: ClaimedItem<Item>;
  dueAt?: number;
}

/** A lane whose claim still held, and its next item. `present` tells whether the settled item was still there. */
interface Move<Item> extends Pick<ClaimedItem<Item>, "item" | "interrupted"> {
  /** Absent if the lane has ended. */
  position?: string;
  index: number;
  present: boolean;
  due_at: string | null;
}

/**
 * Records outcomes and moves their lanes on. Safe to repeat after a commit whose answer was lost.
 * It gives a way to ask what became of the lanes, so that the commit need not wait for that answer.
 */
export async function settle<Item, Outcome>(
  tx: Transaction,
  settlements: Settlement<Item, Outcome>[],
  record: (tx: Transaction, outcomes: Outcome[]) => Promise<void>,
): Promise<() => Promise<Settled<Item>[]>> {
  const moving = moveLanes(tx, settlements);
  const readMoves = async () => indexBy(await moving(), ({ index }) => index);
  const known = tx.assumes ? undefined : await readMoves();
  const outcomes = settlements.flatMap(({ step: { outcome } }, index) =>
    outcome !== undefined && (!known || known.get(index)?.present) ? [outcome] : [],
  );
  if (outcomes.length > 0) await record(tx, outcomes);

  return async () => {
    const moves = known ?? (await readMoves());
    return settlements.map(({ head: { lane, token } }, index) => {
      const move = moves.get(index);
      if (!move?.position) return {};
      const { position, item, interrupted, due_at } = move;
      return due_at ? { dueAt: Date.parse(due_at) } : { next: { lane, token, position, item, interrupted } };
    });
  };
}

function moveLanes<Item>({ now, write, assumes }: Transaction, settlements: Settlement<Item, unknown>[]) {
  const due = iso(atOnce(now));
  const steps = settlements.map(({ head, step: { outcome, retryAt, more, rests, inDoubt }, givesWay }, index) => ({
    index,
    name: head.lane.name,
    token: head.token,
    position: head.position,
    finished: retryAt === undefined && !more,
    until: retryAt !== undefined ? iso(retryAt) : givesWay ? due : null,
    rests,
    in_doubt: inDoubt,
    has_outcome: outcome !== undefined,
  }));
  const assumed = assumes ? steps.filter(({ has_outcome }) => has_outcome).length : 0;
  const names = steps.map(({ name }) => name);
  return write<Move<Item>[]>("move_lanes", names, steps, due, assumed);
}
