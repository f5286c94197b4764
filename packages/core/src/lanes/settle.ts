import { rows } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { ClaimedItem } from "./claim.ts";
import { atOnce } from "./enqueue.ts";

export interface Settlement<Item, Outcome> {
  head: ClaimedItem<Item>;
  /** Recorded only if the claim still holds and the item is still there. */
  outcome?: Outcome;
  /** Whether the item leaves the lane. */
  finished: boolean;
  /** Gives the lane up until then. Without it the claim goes on with the next head. */
  releaseUntil?: number;
  /** Whether the item that stays may have been acted on with no record of it. */
  interrupted: boolean;
}

/** What became of the lane: its next head, the time it is due again, or neither if it is gone or another's. */
export interface Settled<Item> {
  next?: ClaimedItem<Item>;
  dueAt?: number;
}

/** A lane whose claim still holds, and its next item. `present` tells whether the settled item was still there. */
interface LaneState<Item> extends Pick<ClaimedItem<Item>, "token" | "position" | "item"> {
  name: string;
  hurried: boolean;
  present: true | null;
}

/** Records outcomes and moves their lanes on. Safe to repeat after a commit whose answer was lost. */
export async function settle<Item, Outcome>(
  tx: Transaction,
  settlements: Settlement<Item, Outcome>[],
  record: (tx: Transaction, outcomes: Outcome[]) => Promise<void>,
): Promise<Settled<Item>[]> {
  const { sql, now } = tx;
  const steps = settlements.map(({ head: { lane, token, position }, finished }) => ({
    name: lane.name,
    token,
    position,
    finished,
  }));
  // Lock first, and look at the items in a second statement: only that sees what was added while we waited.
  // Its outer query sees them as they were before the delete.
  const [, states] = await tx.send(
    sql`select from lanes where name = any(${steps.map(({ name }) => name)}::text[]) order by name for no key update`,
    sql<LaneState<Item>[]>`
      with steps as materialized (
        select s.*, l.hurried from json_to_recordset(${rows(sql, steps)}) s(name text, token text, position bigint, finished boolean),
          lateral (select hurried from lanes where name = s.name and token = s.token limit 1) l),
      done as (delete from lane_items i using steps s where s.finished and i.lane = any(array[s.name]) and i.position = s.position)
      select s.name, s.token, s.hurried, next.position, next.item,
        (select true from lane_items i where i.lane = s.name and i.position = s.position) as present
      from steps s left join lateral (
        select position, item from lane_items i
        where i.lane = s.name and i.position >= coalesce(s.position, 0) + s.finished::int
        order by position limit 1) next on true`,
  );
  const stateOf = indexBy(states, ({ name }) => name);
  const held = settlements.filter(({ head }) => stateOf.get(head.lane.name)?.token === head.token);

  const results = new Map<Settlement<Item, Outcome>, Settled<Item>>();
  const outcomes: Outcome[] = [];
  const emptied: string[] = [];
  const changes: { name: string; due_at?: string; interrupted: boolean }[] = [];
  for (const settlement of held) {
    const { head, outcome, finished, releaseUntil } = settlement;
    const { name } = head.lane;
    const state = stateOf.get(name);
    if (state?.present && outcome !== undefined) outcomes.push(outcome);
    const stays = state?.present === true && !finished;
    const interrupted = stays && settlement.interrupted;
    if (!state?.position) {
      emptied.push(name);
    } else if (releaseUntil === undefined) {
      if (interrupted !== head.interrupted) changes.push({ name, interrupted });
      const { position, item } = state;
      results.set(settlement, { next: { lane: head.lane, token: head.token, position, item, interrupted } });
    } else {
      const dueAt = stays && !state.hurried ? releaseUntil : atOnce(now);
      changes.push({ name, due_at: iso(dueAt), interrupted });
      results.set(settlement, { dueAt });
    }
  }

  if (emptied.length > 0) tx.send(sql`delete from lanes where name = any(${emptied}::text[])`);
  if (changes.length > 0) {
    tx.send(sql`
      update lanes l set interrupted = c.interrupted, due_at = coalesce(c.due_at, l.due_at),
        owner = case when c.due_at is null then l.owner end, token = case when c.due_at is null then l.token end
      from json_to_recordset(${rows(sql, changes)}) c(name text, due_at timestamptz, interrupted boolean)
      where l.name = any(array[c.name])`);
  }
  if (outcomes.length > 0) await record(tx, outcomes);
  return settlements.map((settlement) => results.get(settlement) ?? {});
}
