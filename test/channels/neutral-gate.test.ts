import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { projectPath } from "@switchboard/shared/util/project-path";
import { expect, test } from "vitest";

const VENDORS = /telegram|imessage|whatsapp|bluebubbles|facebook|slack|discord/i;

test("the gate names no vendor, so its rules hold for every channel alike", () => {
  const folder = projectPath("apps/gate/src");
  const sources = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    /(?<!\.test)\.ts$/.test(name),
  );
  expect(sources.length).toBeGreaterThan(0);
  expect(sources.filter((name) => VENDORS.test(name + readFileSync(join(folder, name), "utf8")))).toEqual([]);
});
