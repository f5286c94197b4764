import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { projectPath } from "@switchboard/shared/util/project-path";
import postgres from "postgres";
import { migrateTo } from "../support/migrations.ts";

export const RELEASES = projectPath("test", "upgrade", "releases");
/** Every data set is sealed under this key. */
export const SETTINGS = { SECRET_KEY: "the key of the stored data sets, and no secret", WHATSAPP_ENABLED: "true" };

/** An answer less what differs from run to run: the ports in links, and the time at which an event was handed out. */
export const lasting = (body) =>
  JSON.parse(JSON.stringify(body).replace(/127\.0\.0\.1:\d+/g, "127.0.0.1"), (key, value) =>
    key === "timing" ? { ...value, delivered_at: "" } : value,
  );

/** The migration level, every table's rows and the stored files of a cluster whose roles are stopped. */
export async function saveStores({ sql, env }) {
  const [{ migration }] = await sql`select max(version)::int as migration from schema_version`;
  const tables = {};
  for (const { name } of await sql`
    select tablename as name from pg_tables where schemaname = 'public' and tablename !~ '^schema_' order by 1`) {
    tables[name] = (await sql`select to_json(t)::text as row from ${sql(name)} t`).map(({ row }) => JSON.parse(row));
  }
  const files = {};
  for (const entry of await readdir(env.DATA_DIR, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files[relative(env.DATA_DIR, path)] = await readFile(path, "base64");
  }
  return { migration, tables, files };
}

/** Replaces a cluster's database with the stored one, at the migration level that it was made at. */
export async function loadStores({ env }, { migration, tables, files }) {
  const sql = postgres(env.DATABASE_URL, { max: 1, onnotice: () => {} });
  await sql.begin(async (tx) => {
    await tx.unsafe("drop schema public cascade; create schema public");
    await migrateTo(tx, migration);
    const names = Object.keys(tables);
    // A migration may have put rows there.
    await tx.unsafe(`truncate ${names}`);
    // One statement, so that foreign keys are checked only once every table is filled.
    const copies = names.map(
      (name) => `copy_${name} as (insert into ${name} overriding system value
        select * from json_populate_recordset(null::${name}, $1::text::json -> '${name}'))`,
    );
    await tx.unsafe(`with ${copies} select`, [JSON.stringify(tables)]);
    for (const { table_name: table, column_name: column } of await tx`
      select table_name, column_name from information_schema.columns where is_identity = 'YES'`) {
      await tx`select setval(pg_get_serial_sequence(${table}, ${column}), max(${tx(column)})) from ${tx(table)}`;
    }
    // From migration 029 on, the heads of lanes draw on the items' sequence too.
    if (migration >= 29)
      await tx`select setval('lane_tails_position_seq', greatest(max(position), nextval('lane_tails_position_seq'))) from lanes`;
    // This stands for the same database upgraded in place, not for a restored backup.
    await tx`update installation set home = database_identity()`;
  });
  await sql.end();
  for (const [name, content] of Object.entries(files)) {
    const path = join(env.DATA_DIR, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content, "base64");
  }
}
