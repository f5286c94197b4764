import { configDefaults, defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  test: {
    include: [{ record: "test/upgrade/record.ts", live: "test/live/live.ts" }[mode] ?? "**/*.test.ts"],
    exclude: [...configDefaults.exclude, "**/dist/**", "**/.data/**"],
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
