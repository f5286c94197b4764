import { readFile } from "node:fs/promises";
import { afterEach, expect, test } from "vitest";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { awkwardFolder, refusal, sharedServers, takenPort } from "./helpers.ts";

afterEach(stopProcesses);

const SECRET_KEY = "k".repeat(32);

async function migratedSettings() {
  const env = { ...(await sharedServers()), SECRET_KEY, PORT: `${await freePort()}` };
  expect((await spawnSwitchboard(["migrate"], { env }).exited).code).toBe(0);
  return env;
}

test("--version prints the package's version", async () => {
  const { version } = JSON.parse(await readFile(new URL("../../package.json", import.meta.url), "utf8"));
  expect(await spawnSwitchboard(["--version"]).exited).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test("an unknown role is answered with the roles there are", async () => {
  const { code, stderr } = await spawnSwitchboard(["serve", "web"]).exited;
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("poller, gate, dispatcher, api") });
});

test("migrate applies the schema once", async () => {
  const env = await sharedServers();
  const migrate = () => spawnSwitchboard(["migrate"], { env }).exited;
  expect(await migrate()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Applied \d+ migration/) });
  expect(await migrate()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^The schema is up to date/) });
});

test("serve without settings names the first that is missing", async () => {
  expect(await refusal(["serve", "api"], { cwd: await awkwardFolder() })).toMatch(/^DATABASE_URL is not set/);
});

test("serve on an empty database asks for a migration", async () => {
  const env = { ...(await sharedServers()), SECRET_KEY };
  expect(await refusal(["serve", "gate"], { env })).toContain("switchboard migrate");
});

test("serve api on a taken port names it", async () => {
  const env = { ...(await migratedSettings()), PORT: await takenPort() };
  expect(await refusal(["serve", "api"], { env })).toMatch(/already in use.* set PORT /);
});

test.each(["api", "gate", "dispatcher", "poller"])("serve %s gets ready, and ends cleanly on SIGTERM", async (role) => {
  const port = await freePort();
  const served = spawnSwitchboard(["serve", role], { env: { ...(await migratedSettings()), METRICS_PORT: `${port}` } });
  await served.waitFor(/"ready"/);
  expect((await fetch(`http://127.0.0.1:${port}/readyz`)).status).toBe(200);
  expect(await served.stop()).toMatchObject({ code: 0, stderr: "" });
});

test("a role whose log nobody reads any more still ends cleanly", async () => {
  const role = spawnSwitchboard(["serve", "dispatcher"], { env: await migratedSettings() });
  await role.waitFor(/"ready"/);
  role.closeStdout();
  expect(await role.stop()).toMatchObject({ code: 0, stderr: "" });
});
