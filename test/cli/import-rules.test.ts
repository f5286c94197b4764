import { mkdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { spawnNode } from "../support/processes.ts";
import { awkwardFolder } from "./helpers.ts";

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const BREACHES = {
  "apps/api/src/api.ts": 'import type { Gate } from "../../gate/src/gate.ts"; export type Api = Gate;',
  "apps/gate/src/gate.ts": 'import "./rule.ts"; export interface Gate {}',
  "apps/gate/src/rule.ts": 'import "./gate.ts"; import "./missing.ts"; import "./rule.test.ts";',
  "apps/gate/src/rule.test.ts": "",
  "apps/cli/src/cli.ts": 'await import("../../api/src/api.ts");',
  "packages/shared/src/upward.ts": 'import "../../../apps/api/src/api.ts";',
  "packages/shared/src/store.ts": 'import "postgres";',
  "packages/shared/src/contract/ids.ts": 'import "node:fs"; import "valibot";',
  "packages/channels/src/telegram.ts": 'import "../../shared/src/store.ts";',
};

// Without a parser for TypeScript, dependency-cruiser reads nothing and passes.
test("every import rule catches its breach", async () => {
  const cwd = await awkwardFolder();
  await symlink(inProject("node_modules"), join(cwd, "node_modules"));
  for (const [path, source] of Object.entries(BREACHES)) {
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    await writeFile(join(cwd, path), source);
  }
  const args = ["--config", inProject(".dependency-cruiser.mjs"), "apps", "packages"];
  const { code, stdout } = await spawnNode([inProject("node_modules/.bin/depcruise"), ...args], { cwd }).exited;

  expect([...stdout.matchAll(/error ([\w-]+: \S+)/g)].map(([, breach]) => breach).sort()).toEqual([
    "apps-stay-apart: apps/api/src/api.ts",
    "channels-have-no-storage: packages/channels/src/telegram.ts",
    "contract-has-no-io: packages/shared/src/contract/ids.ts",
    "every-import-resolves: apps/gate/src/rule.ts",
    "no-cycles: apps/gate/src/gate.ts",
    "packages-never-import-apps: packages/shared/src/upward.ts",
    "source-never-imports-tests: apps/gate/src/rule.ts",
  ]);
  expect(code).not.toBe(0);
});
