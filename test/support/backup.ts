import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { findPrograms, pathFolders } from "@switchboard/cli/system/programs";
import { migrate } from "@switchboard/shared/postgres/migrate";
import postgres from "postgres";

const run = promisify(execFile);

/** Copies a database into an empty one with pg_dump and pg_restore, or row by row if none here is new enough. */
export async function dumpAndRestore(from, to, folder) {
  const file = join(folder, "switchboard.dump");
  for (const program of findPrograms(["pg_dump"], pathFolders())) {
    try {
      await run(program, ["--format=custom", "--file", file, from]);
    } catch {
      continue;
    }
    // A newer pg_restore sets parameters that an older server does not know.
    const restoring = run(join(dirname(program), "pg_restore"), ["--single-transaction", "--dbname", to, file]);
    if (await restoring.catch(() => false)) return;
  }
  await copyRows(from, to);
}

/** What a dump and restore comes to: new tables with the old rows. */
export async function copyRows(from, to) {
  await migrate(to);
  const [source, target] = [from, to].map((url) => postgres(url, { max: 1 }));
  // In the order of their making, which satisfies the foreign keys.
  const tables = await source`
    select relname as name from pg_class
    where relkind = 'r' and relnamespace = 'public'::regnamespace and relname <> 'schema_version' order by oid`;
  for (const { name } of tables) {
    // A migration may have put rows there.
    await target`delete from ${target(name)}`;
    const [{ rows }] = await source`select coalesce(json_agg(t), '[]')::text as rows from ${source(name)} t`;
    await target`
      insert into ${target(name)} overriding system value
      select * from json_populate_recordset(null::${target(name)}, ${rows}::text::json)`;
  }
  await target`select setval(pg_get_serial_sequence('lane_tails', 'position'), max(position))
    from (select position from lanes union all select position from lane_tails) items`;
  await Promise.all([source.end(), target.end()]);
}
