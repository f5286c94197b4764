import { createHash } from "node:crypto";
import type { Queryable } from "../store/database.ts";

/**
 * What a cluster's Redis keys and channels begin with. It follows from the database, so clusters that share a Redis and
 * a prefix stay apart, and so does a restored dump from its original. `atHome` is the one that it had before a restore.
 */
export async function readNamespace(sql: Queryable, prefix: string) {
  const [row] = await sql<{ id: string; home: string; here: string }[]>`
    select cluster_id as id, home, database_identity() as here from installation`;
  const nameFor = (database = "") =>
    `${prefix}:${createHash("sha256").update(`${row?.id}/${database}`).digest("hex").slice(0, 12)}`;
  return { current: nameFor(row?.here), atHome: nameFor(row?.home) };
}
