import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { projectPath } from "../util/project-path.ts";
import type { Queryable } from "./database.ts";

/**
 * A function's statements are planned once for each connection, perhaps while the tables are still empty. The lane tables
 * swing between empty and huge within seconds, so the plans may use nothing but look-ups by index.
 * In another time zone, JSON could give a time that JavaScript cannot read, such as one in the year 10000.
 */
const SETTINGS = `
  set plan_cache_mode = force_generic_plan set jit = off set lock_timeout = 2000 set timezone = 'UTC'
  set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off`;

/** The others are in plain SQL, and become part of the query that uses them. A setting would prevent that. */
const PLPGSQL = /^create or replace function (\w+)\([^$]*language plpgsql/gm;

export function readFunctions(): string {
  const folder = projectPath("packages", "core", "src");
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".sql"));
  const texts = files.sort().map((name) => readFileSync(join(folder, name), "utf8"));
  const text = texts.join("\n").replaceAll("\r\n", "\n");
  return text + [...text.matchAll(PLPGSQL)].map(([, name]) => `alter function ${name} ${SETTINGS};`).join("\n");
}

const digest = (text: string) => createHash("sha256").update(text).digest("hex");

export async function hasCurrentFunctions(sql: Queryable): Promise<boolean> {
  return (await sql`select from schema_functions where digest = ${digest(readFunctions())}`).count > 0;
}

/** Replaces the database's functions with this release's, if they differ. It needs a transaction. */
export async function installFunctions(sql: Queryable): Promise<void> {
  if (await hasCurrentFunctions(sql)) return;
  const text = readFunctions();
  // A function may then use one that a later file makes.
  await sql.unsafe(`set local check_function_bodies = off; ${text}; delete from schema_functions`);
  await sql`insert into schema_functions values (${digest(text)})`;
}
