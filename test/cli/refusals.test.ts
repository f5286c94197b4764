import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startSimulator } from "@switchboard/simulator";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { awkwardFolder, freePorts, refusal, sharedServers, takenPort } from "./helpers.ts";

afterEach(stopProcesses);

async function refusedUp(settings, cwd) {
  return refusal(["up"], { cwd: cwd ?? (await awkwardFolder()), env: { ...(await freePorts()), ...settings } });
}

test.each(["PORT", "SIMULATOR_PORT", "METRICS_PORT"])("a taken %s is named before any server starts", async (name) => {
  const [port, cwd] = [await takenPort(), await awkwardFolder()];
  expect(await refusedUp({ [name]: port }, cwd)).toMatch(new RegExp(`Port ${port} is already in use.* set ${name} `));
  expect(existsSync(join(cwd, ".data/redis.log"))).toBe(false);
});

test("two settings with one port are both named", async () => {
  const port = `${await freePort()}`;
  expect(await refusedUp({ SIMULATOR_PORT: port, METRICS_PORT: port })).toMatch(/SIMULATOR_PORT and METRICS_PORT/);
});

test("a bad setting is named, and its value is not repeated", async () => {
  const sentence = await refusedUp({ SECRET_KEY: "hunter2" });
  expect(sentence).toMatch(/SECRET_KEY .*32 or more/);
  expect(sentence).not.toContain("hunter2");
});

test("a DATA_DIR that cannot be made is named", async () => {
  const cwd = await awkwardFolder();
  await writeFile(join(cwd, "file"), "");
  expect(await refusedUp({ DATA_DIR: "file/data" }, cwd)).toMatch(/cannot be written.*DATA_DIR/);
});

test.each([
  ["DATABASE_URL", "postgres"],
  ["REDIS_URL", "redis"],
])("an unreachable %s is named without its password", async (name, scheme) => {
  const url = `${scheme}://user:hunter2@127.0.0.1:${await freePort()}`;
  const sentence = await refusedUp({ ...(await sharedServers()), [name]: url });
  expect(sentence).toContain(name);
  expect(sentence).not.toContain("hunter2");
});

test("a DATABASE_URL with another driver's parameter is refused by that name", async () => {
  const url = new URL((await sharedServers()).DATABASE_URL);
  url.searchParams.set("schema", "public");
  expect(await refusal(["migrate"], { env: { DATABASE_URL: url.href } })).toContain("the parameter schema");
});

test.each([
  ["migrate", "sslrootcert=/no/such/ca.pem", "/no/such/ca.pem"],
  ["gate", "target_session_attrs=any", "target_session_attrs"],
])("`%s` names the option %s of DATABASE_URL, which the driver cannot use", async (command, option, cause) => {
  const servers = await sharedServers();
  const url = Object.assign(new URL(servers.DATABASE_URL), { search: option }).href;
  const args = command === "migrate" ? [command] : ["serve", command];
  expect(await refusal(args, { env: { ...servers, DATABASE_URL: url, SECRET_KEY: "k".repeat(32) } })).toContain(cause);
});

test("a wrong bot token is named and not repeated", async () => {
  const simulator = await startSimulator({ port: await freePort(), dataDir: await awkwardFolder() });
  onTestFinished(() => simulator.stop());
  const secret = "x".repeat(35);
  const telegram = { TELEGRAM_API_ROOT: simulator.url, TELEGRAM_SANDBOX_TOKEN: `123456:${secret}` };
  const sentence = await refusedUp({ ...(await sharedServers()), ...telegram });
  expect(sentence).toContain("TELEGRAM_SANDBOX_TOKEN");
  expect(sentence).not.toContain(secret);
});

test("data that no Postgres here can open is left alone, and its version is named", async () => {
  const cwd = await awkwardFolder();
  await mkdir(join(cwd, ".data/postgres"), { recursive: true });
  await writeFile(join(cwd, ".data/postgres/PG_VERSION"), "99\n");
  const { DATABASE_URL, ...withoutPostgres } = await sharedServers();
  // Neither Docker nor conda is to be found, so nothing is downloaded.
  const nothingInstalled = { PATH: cwd, MAMBA_EXE: "", CONDA_EXE: "" };
  const sentence = await refusedUp({ ...withoutPostgres, ...nothingInstalled }, cwd);
  expect(sentence).toMatch(/^Postgres 99 .* is not installed: .*DATABASE_URL/);
  expect(existsSync(join(cwd, ".data/postgres/PG_VERSION"))).toBe(true);
});

test("a .env from Windows is read, and the environment wins over it", async () => {
  const [inFile, inEnvironment, cwd] = [await takenPort(), await takenPort(), await awkwardFolder()];
  await writeFile(join(cwd, ".env"), `\uFEFFPORT="${inFile}" # the API\r\nLOG_LEVEL='info'\r\n`);
  expect(await refusal(["up"], { cwd })).toContain(`Port ${inFile} `);
  expect(await refusal(["up"], { cwd, env: { PORT: inEnvironment } })).toContain(`Port ${inEnvironment} `);
});

test("a start names a misspelt setting", async () => {
  const env = { PORT: await takenPort(), TELEGRAM_SANDBOX_TOKN: "hunter2" };
  const { stderr } = await spawnSwitchboard(["up"], { env, cwd: await awkwardFolder() }).exited;
  expect(stderr).toContain("TELEGRAM_SANDBOX_TOKN is set, but is no setting. Did you mean TELEGRAM_SANDBOX_TOKEN?");
  expect(stderr).not.toContain("hunter2");
});
