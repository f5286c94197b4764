// Checks what the import rules in .dependency-cruiser.mjs cannot see: who writes each table, and circles of folders.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { SUBJECTS } from "../packages/core/src/lifecycle/subjects.ts";
import { ROOT } from "./format.ts";
import { findFolderCycles, findMisplacedSql, type Sources } from "./structure.ts";

const read = (path: string) => readFileSync(ROOT + path, "utf8");
const paths = execFileSync("git", ["ls-files", "-co", "--exclude-standard"], { cwd: ROOT, encoding: "utf8" })
  .split("\n")
  .filter((path) => /^(apps|packages)\/[^/]+\/src\/.*(?<!\.test)\.(tsx?|sql)$/.test(path) && existsSync(ROOT + path));
const sources: Sources = new Map(paths.map((path) => [path, read(path)]));

const owners = new Map(["installation", "workers"].map((table) => [table, "packages/shared/src/runtime/"]));
owners.set("schema_functions", "packages/shared/src/postgres/");
const problems: string[] = [];
for (const path of paths.filter((it) => /^packages\/core\/src\/[^/]+\/subject\.ts$/.test(it))) {
  const subject = Object.values(await import(ROOT + path)).find((it) => SUBJECTS.some((known) => known === it));
  if (!subject) problems.push(`${path} is not in SUBJECTS (packages/core/src/lifecycle/subjects.ts).`);
  for (const table of SUBJECTS.find((it) => it === subject)?.tables ?? []) {
    if (owners.has(table)) problems.push(`${table} has two owners.`);
    owners.set(table, path.replace("subject.ts", ""));
  }
}
for (const [, table = ""] of read("packages/shared/schema.sql").matchAll(/^CREATE TABLE (\w+)/gm)) {
  if (!owners.has(table)) problems.push(`${table} has no owner: add it to \`tables\` in its folder's subject.ts.`);
}
problems.push(...findMisplacedSql(sources, owners), ...findFolderCycles(sources));

console.log(problems.join("\n") || `${owners.size} tables have one owner each, and no folders import in a circle.`);
process.exitCode = problems.length > 0 ? 1 : 0;
