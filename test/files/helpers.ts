import { readdir } from "node:fs/promises";
import { join } from "node:path";

/** The names of the files on disk, but for markers, and the ids of the rows. */
export async function stored(cluster) {
  const folder = join(cluster.env.DATA_DIR, "files");
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => []);
  const rows = await cluster.sql`select id from files order by id`;
  const disk = entries.filter((entry) => entry.isFile() && !entry.name.startsWith("store-")).map((entry) => entry.name);
  return { disk: disk.sort(), rows: rows.map(({ id }) => id) };
}
