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

/** A lane whose claim still held, and its next item. `present` tells whether the settled item was still there. */
interface Move<Item> extends Pick<ClaimedItem<Item>, "position" | "item" | "interrupted"> {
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
  const readMoves = async () => indexBy((await moving)[1][0].moves ?? [], ({ index }) => index);
  const known = tx.assumes ? undefined : await readMoves();
  const outcomes = settlements.flatMap(({ outcome }, index) =>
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

function moveLanes<Item>({ sql, now, send, assumes }: Transaction, settlements: Settlement<Item, unknown>[]) {
  const steps = settlements.map(({ head, outcome, finished, releaseUntil, interrupted }, index) => ({
    index,
    name: head.lane.name,
    token: head.token,
    position: head.position,
    finished,
    until: releaseUntil === undefined ? null : iso(releaseUntil),
    in_doubt: interrupted,
    has_outcome: outcome !== undefined,
  }));
  const assumed = assumes ? steps.filter(({ has_outcome }) => has_outcome).length : 0;
  // Lock first, and look at the items in a second statement: only that sees what was added while we waited.
  return send(
    sql`select from lanes where name = any(${steps.map(({ name }) => name)}::text[]) order by name for no key update`,
    sql<[{ moves: Move<Item>[] | null }]>`
      with steps as materialized (
        select s.*, l.*, next.position as next, next.item,
          exists (select from lane_items i where i.lane = s.name and i.position = s.position offset 0) as present
        from json_to_recordset(${rows(sql, steps)}) s(index int, name text, token text, position bigint, finished boolean,
            until timestamptz, in_doubt boolean, has_outcome boolean)
          cross join lateral (
            select hurried, interrupted as was_interrupted from lanes where name = s.name and token = s.token limit 1) l
          left join lateral (
            select position, item from lane_items i
            where i.lane = s.name and i.position >= coalesce(s.position, 0) + s.finished::int
            order by position limit 1) next on true),
      moves as materialized (
        select *, present and not finished and in_doubt as interrupted,
          case when until is null or present and not finished and not hurried then until else ${iso(atOnce(now))} end as due_at
        from steps),
      done as (
        delete from lane_items i using moves m where m.finished and i.lane = any(array[m.name]) and i.position = m.position),
      emptied as (delete from lanes where name = any(array(select name from moves where next is null))),
      changed as (
        update lanes l set interrupted = m.interrupted, due_at = coalesce(m.due_at, l.due_at),
          owner = case when m.due_at is null then l.owner end, token = case when m.due_at is null then l.token end
        from moves m
        where l.name = any(array[m.name]) and m.next is not null and (m.due_at is not null or m.interrupted <> m.was_interrupted))
      select assume(count(*) filter (where has_outcome and present) >= ${assumed}),
        json_agg(json_build_object('index', index, 'present', present, 'position', next::text, 'item', item,
          'interrupted', interrupted, 'due_at', due_at)) as moves
      from moves`,
  );
}
