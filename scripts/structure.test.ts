import { expect, test } from "vitest";
import { findFolderCycles, findMisplacedSql } from "./structure.ts";

const CORE = "packages/core/src/";
const owners = new Map([
  ["messages", `${CORE}messages/`],
  ["lanes", `${CORE}lanes/`],
]);

test.each([
  [`${CORE}turns/a.ts`, "sql`\n  update messages set answered = true`", /writes messages/],
  [`${CORE}turns/a.ts`, "sql`with gone as (delete from\n messages) select`", /writes messages/],
  [`${CORE}turns/a.ts`, 'deleteAll(pass, "messages", "id", ids)', /writes messages/],
  [`${CORE}turns/a.ts`, "sql`delete from $" + "{sql(table)}`", /does not name/],
  [`${CORE}turns/a.ts`, "sql`select from lanes`", /reads lanes/],
  [`${CORE}messages/a.ts`, "sql`update messages m set error = null, status = 'sent'`", /status/],
  ["apps/gate/src/a.ts", "tx.sql<Row[]>`select 1`", /has SQL/],
  [`${CORE}messages/a.ts`, "sql`update messages set answered = true where id = 1, status = 'sent'`", /^$/],
  [`${CORE}turns/a.ts`, "// We never update messages here.\nsql`select from messages`", /^$/],
])("%s with %j", (path, source, expected) => {
  expect(findMisplacedSql(new Map([[path, source]]), owners).join()).toMatch(expected);
});

test("folders form a circle even if their files do not", () => {
  const sources = new Map([
    ["src/a/one.ts", 'import { x } from "../b/deep/one.ts";'],
    ["src/b/two.ts", 'import type { Y } from "../c/one.ts";'],
  ]);
  expect(findFolderCycles(sources)).toEqual([]);
  sources.set("src/c/two.ts", 'const z = await import("../a/two.ts");');
  expect(findFolderCycles(sources)).toEqual([expect.stringMatching(/a\/one.*b\/two.*c\/two/s)]);
});
