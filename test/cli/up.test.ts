import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import postgres from "postgres";
import { afterEach, expect, test, vi } from "vitest";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { awkwardFolder, descendantsOf, freePorts, refusal, sharedServers, startUp, survivors } from "./helpers.ts";

// A first start makes a database, with fsync on.
vi.setConfig({ testTimeout: 90_000 });
afterEach(stopProcesses);

async function newKey(base) {
  const response = await fetch(`${base}/v1/sandbox/keys`, { method: "POST" });
  return (await response.json()).key;
}

const appStatus = async (base, key) =>
  (await fetch(`${base}/v1/app`, { headers: { authorization: `Bearer ${key}` } })).status;

const recordedServers = async (folder) => JSON.parse(await readFile(join(folder, ".data/servers.json"), "utf8"));

test("Ctrl-C leaves nothing running, and the next start has the data", async () => {
  const folder = await awkwardFolder();
  const first = await startUp(folder);
  const [, chatPage] = await first.waitFor(/Chat page +(\S+)/);
  expect((await fetch(chatPage)).headers.get("content-type")).toContain("text/html");
  expect(first.output()).toContain(`curl -X POST ${first.base}/v1/sandbox/keys`);
  expect(first.output()).toContain(`SWITCHBOARD_URL=${first.base} node `);
  const key = await newKey(first.base);
  const servers = descendantsOf(first.pid);
  expect(servers.length).toBeGreaterThan(1);

  const { code, stderr } = await first.pressCtrlC();
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.not.stringMatching(/error|in flight/i) });
  await expect.poll(() => survivors(servers)).toEqual([]);
  expect(existsSync(join(folder, ".data/servers.json"))).toBe(false);

  const second = await startUp(folder);
  expect(await appStatus(second.base, key)).toBe(200);
});

test("kill -9 leaves nothing running, and a start straight after has the data", async () => {
  const folder = await awkwardFolder();
  const first = await startUp(folder);
  const key = await newKey(first.base);
  const servers = descendantsOf(first.pid);

  await first.stop("SIGKILL");
  const second = await startUp(folder);
  expect(await appStatus(second.base, key)).toBe(200);
  await expect.poll(() => survivors(servers), { timeout: 10_000 }).toEqual([]);
});

test("private servers are durable, need their password and show it to nobody", async () => {
  const folder = await awkwardFolder();
  const up = await startUp(folder);
  const { databaseUrl, redisUrl } = await recordedServers(folder);

  const commands = descendantsOf(up.pid).map(({ command }) => command);
  for (const url of [databaseUrl, redisUrl]) expect(commands.join() + up.output()).not.toContain(new URL(url).password);
  for (const file of ["servers.json", "secret-key", "postgres-password"]) {
    expect((await stat(join(folder, ".data", file))).mode & 0o777).toBe(0o600);
  }
  expect((await stat(folder)).mode & 0o777).toBe(0o700);

  const sql = postgres(databaseUrl);
  const settings = await sql`select setting from pg_settings
    where name in ('fsync', 'server_encoding', 'synchronous_commit') order by name`.values();
  await sql.end();
  expect(settings.flat()).toEqual(["on", "UTF8", "on"]);
  const stranger = postgres(Object.assign(new URL(databaseUrl), { password: "wrong" }).href);
  await expect(stranger`select 1`).rejects.toThrow(/password authentication failed/);
  await stranger.end();
});

test("beside a running up, migrate needs no settings and a second up is refused", async () => {
  const cwd = await awkwardFolder();
  const up = await startUp(cwd);
  expect(await spawnSwitchboard(["migrate"], { cwd }).exited).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("up to date"),
  });
  expect(await refusal(["up"], { cwd, env: await freePorts() })).toMatch(/Another `switchboard up`.*DATA_DIR/);

  await up.stop("SIGKILL");
  expect(await refusal(["migrate"], { cwd })).toMatch(/DATABASE_URL is not set/);
});

test("up stops and says so when a private server dies", async () => {
  const { REDIS_URL, ...withoutRedis } = await sharedServers();
  const up = await startUp(await awkwardFolder(), { ...withoutRedis, SHUTDOWN_GRACE_SECONDS: "1" });
  const [redis] = descendantsOf(up.pid);
  process.kill(redis.pid, "SIGTERM");
  expect(await up.exited).toMatchObject({ code: 1, stderr: expect.stringMatching(/Redis has stopped.*redis\.log/) });
});

test("with both URLs up starts no server, and answers on the metrics port", async () => {
  const port = await freePort();
  const up = await startUp(await awkwardFolder(), { ...(await sharedServers()), METRICS_PORT: `${port}` });
  expect(descendantsOf(up.pid)).toEqual([]);
  expect((await fetch(`http://127.0.0.1:${port}/healthz`)).status).toBe(200);
  expect((await fetch(`http://127.0.0.1:${port}/readyz`)).status).toBe(200);
  expect(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).toContain("process_cpu_seconds_total");
  expect((await up.stop()).code).toBe(0);
});

test("with a Bot API root and no token, up says that there is no sandbox bot", async () => {
  const TELEGRAM_API_ROOT = `http://127.0.0.1:${await freePort()}`;
  const up = await startUp(await awkwardFolder(), { ...(await sharedServers()), TELEGRAM_API_ROOT });
  expect(up.output()).toContain("there is no sandbox bot");
  expect(up.output()).not.toContain("Chat page");
});
