import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

const STARTS_PROCESSES =
  /spawnSwitchboard|spawnNode|support\/(browser|dashboard|programs|simulator-page)\.ts|playwright/;
const NEEDS_SERVERS = /useCluster|inject\(/;

/**
 * A test's project follows from what it uses. `unit` needs no server, `service` runs the roles in the test's own process,
 * and `system` starts the built command, a browser or another program.
 */
function projectOf(path: string): string {
  const source = readFileSync(path, "utf8");
  if (STARTS_PROCESSES.test(source) || /^test\/(cli|dashboard|doc-code)\//.test(path)) return "system";
  return path.startsWith("test/") || NEEDS_SERVERS.test(source) ? "service" : "unit";
}

function testsUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (!entry.isDirectory()) return path.endsWith(".test.ts") ? path : [];
    return /^(node_modules|dist|\..*)$/.test(entry.name) ? [] : testsUnder(path);
  });
}

const tests = ["apps", "bench", "chaos", "packages", "scripts", "test"].flatMap(testsUnder);
const SINGLE_RUNS: Record<string, string> = { record: "test/upgrade/record.ts", live: "test/live/live.ts" };

export default defineConfig(({ mode }) => ({
  test: {
    ...(SINGLE_RUNS[mode]
      ? { include: [SINGLE_RUNS[mode]] }
      : {
          projects: ["system", "service", "unit"].map((name) => ({
            extends: true,
            test: { name, include: tests.filter((path) => projectOf(path) === name) },
          })),
        }),
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/before-file.ts",
    isolate: false,
    // Tests start real processes and wait on real servers, so more workers only slow each other down.
    maxWorkers: 3,
    expect: { poll: { timeout: 10_000 } },
    // These only end a hang, so they leave a slow or busy machine several times what the longest test needs.
    testTimeout: 180_000,
    hookTimeout: 120_000,
    teardownTimeout: 30_000,
    // A person has to read the prompts, so nothing may be redrawn over them.
    ...(mode === "live" && { reporters: [["verbose", { summary: false }]], testTimeout: 300_000 }),
  },
}));
