import { posix } from "node:path";

/** Each source file's text, by its path from the repository's root. */
export type Sources = Map<string, string>;

const WRITE =
  /\b(?:insert\s+into|update|delete\s+from|truncate)\s+(\w+|\$\{sql\()|\bdelete(?:Old|All)\(\s*pass,\s*"(\w+)"/gi;
const LANE_READ = /\b(?:from|join|using)\s+(lanes|lane_tails|set_aside)\b/g;
const STATUS_WRITE = /update\s+messages\b(?:(?!\bwhere\b)[^`])*?(?:\bset|,)\s+status\s*=/;
const QUERY = /\bsql(?:<[^`]*?>)?`|\bsql\.unsafe\b/;
/** Its helpers take a table's name from the table's owner. */
const TAKES_TABLE_NAMES = "packages/core/src/retention/";
const STATUS_FILE = "packages/core/src/messages/status";

const withoutComments = (source: string) => source.replace(/\/\*\*[\s\S]*?\*\/|^\s*(\/\/|--).*$/gm, "");

/** `owners` gives each table's folder. */
export function findMisplacedSql(sources: Sources, owners: Map<string, string>): string[] {
  return [...sources].flatMap(([path, text]) => {
    const source = withoutComments(text);
    const problems = new Set<string>();
    const isForeign = (table: string) => !path.startsWith(owners.get(table) ?? "");
    if (path.startsWith("apps/") && QUERY.test(source)) problems.add("has SQL, which belongs in packages/core");
    for (const [, written, named] of source.matchAll(WRITE)) {
      const table = written ?? named ?? "";
      if (table.startsWith("$") && !path.startsWith(TAKES_TABLE_NAMES))
        problems.add("writes a table that it does not name");
      if (isForeign(table)) problems.add(`writes ${table}, which only ${owners.get(table)} may`);
    }
    for (const [, table = ""] of source.matchAll(LANE_READ)) {
      if (isForeign(table)) problems.add(`reads ${table}: use ${owners.get(table)}queries.sql`);
    }
    if (path.replace(/\.\w+$/, "") !== STATUS_FILE && STATUS_WRITE.test(source))
      problems.add(`changes a message's status outside ${STATUS_FILE}.ts`);
    return [...problems].map((problem) => `${path} ${problem}.`);
  });
}

/** Finds folders that import each other, at any depth. A file beside the folders counts as a folder of its own. */
export function findFolderCycles(sources: Sources): string[] {
  const imports = new Map<string, Map<string, string>>();
  for (const [path, source] of sources) {
    for (const [, relative = ""] of source.matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
      const [from, to] = [path.split("/"), posix.join(posix.dirname(path), relative).split("/")];
      const depth = from.findIndex((name, index) => name !== to[index]) + 1;
      const [importer, imported] = [from.slice(0, depth).join("/"), to.slice(0, depth).join("/")];
      imports.set(importer, (imports.get(importer) ?? new Map()).set(imported, `${path} imports ${relative}`));
    }
  }

  const cycles: string[] = [];
  const finished = new Set<string>();
  function visit(folder: string, trail: { folder: string; why: string }[]): void {
    const start = trail.findIndex((step) => step.folder === folder);
    if (start >= 0)
      cycles.push(["Folders import each other in a circle:", ...trail.slice(start).map(({ why }) => why)].join("\n  "));
    if (start >= 0 || finished.has(folder)) return;
    for (const [next, why] of imports.get(folder) ?? []) visit(next, [...trail, { folder, why }]);
    finished.add(folder);
  }
  for (const folder of imports.keys()) visit(folder, []);
  return cycles;
}
