import { readFileSync } from "node:fs";
import { parseSettings } from "@switchboard/channels/settings";
import { projectPath } from "@switchboard/shared/util/project-path";
import { expect, test } from "vitest";

/** The image fixes these, and the simulator runs only under `up`. */
const NOT_PASSED = ["HOST", "PORT", "METRICS_PORT", "DATA_DIR", "SIMULATOR_HOST", "SIMULATOR_PORT"];

test("infra/compose.yaml passes every setting to the roles", () => {
  const read = [];
  parseSettings(new Proxy({}, { get: (_, name) => void read.push(name) }));
  const [settings] = /^x-settings:.*?\n\n/ms.exec(readFileSync(projectPath("infra", "compose.yaml"), "utf8"));
  expect(read).toContain("SECRET_KEY");
  expect(read.filter((name) => !NOT_PASSED.includes(name) && !settings.includes(`\n  ${name}:`))).toEqual([]);
});
