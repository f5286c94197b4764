import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { spoolStream } from "./spool.ts";
import { type ByteStore, isAbsent } from "./store.ts";

// A marker is a small object that stays in a store for good, and a file's row names one that was beside its bytes.
// A process that can read the marker has the right store and the right to read it, so a file that it cannot find is
// lost. A path or a URL could not show that: two machines may have different disks at one path.

const TEXT = "Switchboard recognizes its file store by this object. Keep it, and copy it with the files.\n";

/** Throws if the store is away. */
export async function holds(store: ByteStore, name: string): Promise<boolean> {
  try {
    (await store.open(name)).on("error", () => {}).destroy();
    return true;
  } catch (error) {
    if (isAbsent(error)) return false;
    throw error;
  }
}

/** A marker that is in this store: `last` or a recent file's if one is there, and else a new one. */
export async function markStore(sql: Queryable, store: ByteStore, spoolFolder: string, last?: string): Promise<string> {
  if (last && (await holds(store, last))) return last;
  const recent = await sql<{ store_marker: string }[]>`
    select distinct store_marker from (select store_marker from files order by id desc limit 100) newest
    where store_marker is not null`;
  for (const { store_marker } of recent) if (await holds(store, store_marker)) return store_marker;

  const marker = `store-${randomUUID()}`;
  const spool = await spoolStream(spoolFolder, Readable.from([Buffer.from(TEXT)]), TEXT.length);
  if (!spool) throw new Error("A marker is longer than its own text");
  await store.put(marker, spool).finally(spool.close);
  // A key that may write but not read would store files that nobody can have.
  if (await holds(store, marker)) return marker;
  await store.remove(marker);
  throw new Error("The file store does not give back what was written to it: may its key get objects?");
}

export async function findPlacement(sql: Queryable, id: Id<"file">) {
  const [row] = await sql<{ store_marker: string | null; expires_at: Date }[]>`
    select store_marker, expires_at from files where id = ${id}`;
  return row;
}

/** Whether a file that this store does not give is lost, rather than in another store or closed to this process. */
export async function isLost(sql: Queryable, store: ByteStore, id: Id<"file">): Promise<boolean> {
  const placement = await findPlacement(sql, id);
  if (!placement) return true;
  if (placement.store_marker) return holds(store, placement.store_marker);
  // For a file with no marker, the files that were stored next to it in time stand in.
  const neighbours = await sql<{ id: string }[]>`
    (select id from files where state = 'kept' and id < ${id} order by id desc limit 2)
    union all (select id from files where state = 'kept' and id > ${id} order by id limit 2)`;
  for (const neighbour of neighbours) if (await holds(store, neighbour.id)) return true;
  return false;
}

/** Leaves word for `doctor`, which may run on a machine that has the right store. */
export async function noteUnread(sql: Queryable, id: Id<"file">): Promise<void> {
  await sql`update files set unread_at = now() where id = ${id}`;
}

/** For `doctor`: how many files each store has, the store with the newest file first. */
export function countFilesByStore(sql: Queryable) {
  return sql<{ marker: string | null; newest: string; count: number }[]>`
    select store_marker as marker, max(id) as newest, count(*)::int from files where state = 'kept'
    group by 1 order by 2 desc`;
}

export async function countUnreadLately(sql: Queryable): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*)::int from files where state = 'kept' and unread_at > now() - interval '5 minutes'`;
  return count;
}
