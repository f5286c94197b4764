import type { Id } from "../contract/ids.ts";
import { iso } from "../runtime/clock.ts";
import { json } from "../store/database.ts";
import type { Transaction } from "../store/transaction.ts";
import type { Head } from "./claim.ts";
import { atOnce, wake } from "./enqueue.ts";
import type { Lane } from "./names.ts";

// What can be done to lanes besides working them.

type Choice = { lanes: Lane[] } | { endpoint: Id<"we"> } | { sender: Id<"snd"> } | { sendsOf: Id<"app"> };

function lockedNames({ sql }: Transaction, choice: Choice) {
  const condition = () => {
    if ("lanes" in choice) return sql`name = any(${choice.lanes.map(({ name }) => name)}::text[])`;
    if ("endpoint" in choice) return sql`kind = 'webhook' and target = ${choice.endpoint}`;
    if ("sendsOf" in choice) return sql`kind = 'send' and app_id = ${choice.sendsOf}`;
    // A sender's targets are its id, a slash and an app, and "0" is the character after "/".
    return sql`kind = 'send' and target >= ${`${choice.sender}/`} and target < ${`${choice.sender}0`}`;
  };
  // Sorting by an expression keeps the planner on the condition's index rather than the one in name order.
  return sql`array(select name from lanes where ${condition()} order by name || '' for update)`;
}

/** Makes postponed lanes due now. One that is being worked is marked, so that it is not postponed on old news. */
export async function hurryLanes(tx: Transaction, choice: Choice): Promise<void> {
  const lanes = await tx.sql<Lane[]>`
    update lanes set due_at = least(due_at, ${iso(atOnce(tx.now))}), hurried = owner is not null
    where name = any(${lockedNames(tx, choice)})
    returning name, kind, app_id, target`;
  tx.afterCommit(() => wake(tx.runtime, lanes));
}

/** Deletes lanes and gives the items they held. A call in flight ends with nothing to record. */
export async function dropLanes<Item>(tx: Transaction, choice: Choice): Promise<Item[]> {
  const { sql } = tx;
  const lanes = await sql<
    { name: string }[]
  >`delete from lanes where name = any(${lockedNames(tx, choice)}) returning name`;
  const items = await sql<{ item: Item }[]>`
    delete from lane_items where lane = any(${lanes.map(({ name }) => name)}::text[]) returning item`;
  return items.map(({ item }) => item);
}

/** Replaces an item that stays at the head. For a handler's `record`, which runs with the lane locked. */
export async function rewriteItem<Item extends object>(
  { sql }: Transaction,
  head: Head<Item>,
  item: Item,
): Promise<void> {
  await sql`update lane_items set item = ${json(sql, item)} where lane = ${head.lane.name} and position = ${head.position}`;
}
