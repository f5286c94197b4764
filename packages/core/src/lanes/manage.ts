import type { Id } from "@switchboard/shared/contract/ids";
import { json, type Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ClaimedItem } from "./claim.ts";
import { atOnce, wake } from "./enqueue.ts";
import type { Lane, LaneKind, SendItem } from "./names.ts";

// What can be done to lanes besides working them.

type Named = Pick<Lane, "name">;

/** The lanes of an endpoint, or the send lanes of a sender or an app. */
export function findLanes(
  { sql }: Transaction,
  of: { endpoint: Id<"we"> } | { sender: Id<"snd"> } | { app: Id<"app"> },
) {
  if ("endpoint" in of) return sql<Named[]>`select name from lanes where kind = 'webhook' and target = ${of.endpoint}`;
  if ("app" in of) return sql<Named[]>`select name from lanes where kind = 'send' and app_id = ${of.app}`;
  // A sender's targets are its id, a slash and an app, and "0" is the character after "/".
  return sql<Named[]>`
    select name from lanes where kind = 'send' and target >= ${`${of.sender}/`} and target < ${`${of.sender}0`}`;
}

const namesOf = (lanes: Named[]) => lanes.map(({ name }) => name);

/** Locks lanes, and makes those that were postponed due now. */
export function hurryLanes(tx: Transaction, lanes: Named[]): void {
  if (lanes.length === 0) return;
  const hurried = tx.write<Lane[]>("hurry_lanes", namesOf(lanes), iso(atOnce(tx.now)));
  tx.afterCommit(async () => wake(tx.runtime, await hurried()));
}

/** Deletes lanes and gives the items they held. A call in flight ends with nothing to record. */
export async function dropLanes<Item>({ sql }: Transaction, named: Named[]): Promise<Item[]> {
  const lanes = await sql<{ name: string; item: Item }[]>`
    delete from lanes where name = any(array(select name from lanes where name = any(${namesOf(named)}::text[]) order by name for update))
    returning name, item`;
  const behind = await sql<{ item: Item }[]>`
    delete from lane_tails where lane = any(${namesOf(lanes)}::text[]) returning item`;
  return [...lanes, ...behind].map(({ item }) => item);
}

/** Replaces an item that stays at the head. For a handler's `record`, which runs with the lane locked. */
export async function rewriteItem<Item extends object>(
  { sql }: Transaction,
  head: ClaimedItem<Item>,
  item: Item,
): Promise<void> {
  await sql`update lanes set item = ${json(sql, item)} where name = ${head.lane.name} and position = ${head.position}`;
}

/** Keeps the lane from moving on, and gives the message that a worker may be sending right now. */
export async function lockLane({ sql }: Transaction, { name }: Lane): Promise<string | undefined> {
  const [lane] = await sql<{ busy: boolean; item: SendItem }[]>`
    select owner is not null or interrupted as busy, item from lanes where name = ${name} for no key update`;
  return lane?.busy && "message" in lane.item ? lane.item.message : undefined;
}

/** Hands over the items of one kind's lanes in their order, and deletes those lanes. */
export async function takeAllItems<Item>({ sql }: Transaction, kind: LaneKind, take: (items: Item[]) => Promise<void>) {
  await sql`
    declare waiting no scroll cursor for
    select i.item from lanes l, items_of(l.name, null) i where l.kind = ${kind} order by l.name, i.position`;
  for (;;) {
    const batch = await sql.unsafe<{ item: Item }[]>("fetch 1000 from waiting");
    if (batch.length === 0) break;
    await take(batch.map(({ item }) => item));
  }
  await sql`close waiting`;
  await sql`
    with ended as (delete from lanes where kind = ${kind} returning name)
    delete from lane_tails where lane in (select name from ended)`;
}

export async function anyLaneExists(sql: Queryable, names: string[]): Promise<boolean> {
  return (await sql`select from lanes where name = any(${names}::text[])`).count > 0;
}

/** Takes a person's words out of what waits in their groups' inbound lanes. The items stay, and are dropped in their turn. */
export async function blankWaitingFrom(
  sql: Queryable,
  { id, app_id }: { id: Id<"ct">; app_id: Id<"app"> },
): Promise<void> {
  const isTheirs = () => sql`item #>> '{writer,id}' = ${id}`;
  const blank = () => sql`json_build_object('conversation', item -> 'conversation', 'writer', item -> 'writer',
    'inbound', json_build_object('kind', 'erased'))`;
  // Locked, so that no item becomes a head between the two changes.
  const lanes = await sql<{ name: string }[]>`
    select name from lanes l
    where kind = 'inbound' and app_id = ${app_id} and exists (select from items_of(l.name, null) where ${isTheirs()})
    order by name for no key update`;
  const names = namesOf(lanes);
  await sql.batch([
    sql`update lanes set item = ${blank()} where name = any(${names}::text[]) and ${isTheirs()}`,
    sql`update lane_tails set item = ${blank()} where lane = any(${names}::text[]) and ${isTheirs()}`,
  ]);
}
