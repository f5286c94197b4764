import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { obtainServers } from "@switchboard/cli/servers/servers";
import { freePort } from "@switchboard/cli/system/ports";
import { createRedis, untilConnected } from "@switchboard/shared/redis/redis";
import { projectPath } from "@switchboard/shared/util/project-path";
import { atDistance } from "./distance.ts";

export const COMMAND = projectPath("apps", "cli", "dist", "switchboard.js");
const ROLES = ["api", "gate", "dispatcher", "poller"];
const UNLIMITED = "1000000000";

/** The four roles as separate processes, on new private servers with fsync on. Only rate limits are raised. */
export async function startService(settings: Record<string, string>, { postgresRoundTripMs = 0 } = {}) {
  const dataDir = await mkdtemp(join(tmpdir(), "switchboard-bench-"));
  // An empty database of your own, for instance one with pg_stat_statements.
  const servers = await obtainServers({ dataDir, databaseUrl: process.env.BENCH_DATABASE_URL });
  const port = await freePort();
  const distant = postgresRoundTripMs ? await atDistance(servers.databaseUrl, postgresRoundTripMs) : undefined;
  const env = {
    DATABASE_URL: distant?.url ?? servers.databaseUrl,
    REDIS_URL: servers.redisUrl,
    SECRET_KEY: randomBytes(32).toString("hex"),
    DATA_DIR: dataDir,
    PORT: String(port),
    WEBHOOK_ALLOW_PRIVATE: "true",
    KEY_REQUESTS_PER_MINUTE: UNLIMITED,
    TELEGRAM_SENDS_PER_SECOND: UNLIMITED,
    ...settings,
  };
  const options = { env, cwd: dataDir };
  const run = (...args: string[]) => promisify(execFile)(process.execPath, [COMMAND, ...args], options);
  await run("migrate");
  const createApp = async (): Promise<string> =>
    JSON.parse((await run("apps", "create", "--name", "Bench", "--json")).stdout).live_key;
  const key = await createApp();

  // For a profile: BENCH_NODE_FLAGS="--cpu-prof --cpu-prof-dir=/some/folder".
  const flags = process.env.BENCH_NODE_FLAGS?.split(" ") ?? [];
  const serve = (role: string) =>
    spawn(process.execPath, [...flags, COMMAND, "serve", role], { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const roles = ROLES.map((role) => ({ role, child: serve(role) }));
  await Promise.all(roles.map(({ child }) => untilReady(child)));
  const url = `http://127.0.0.1:${port}`;

  return {
    url,
    key,
    /** Gives another app's live key. */
    createApp,
    /** Runs a `switchboard` command. */
    run,
    databaseUrl: servers.databaseUrl,
    redisUrl: servers.redisUrl,
    pids: {
      ...Object.fromEntries(roles.map(({ role, child }) => [role, child.pid ?? 0])),
      ...(await serverPids(dataDir, servers.redisUrl)),
    } as Record<string, number>,
    /** A POST, or without a body a GET. */
    async call(
      path: string,
      body?: object,
      asKey = key,
      more: Record<string, string> = {},
      method = body ? "POST" : "GET",
    ) {
      const headers = { authorization: `Bearer ${asKey}`, ...more };
      const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.json();
    },
    /** Signs in as the operator, and gives a way to read the dashboard's API. */
    async signIn() {
      const [, token] = /#token=(\w+)/.exec((await run("login-link", "--operator")).stdout) ?? [];
      const session = await fetch(`${url}/admin/api/session/link`, { method: "POST", body: JSON.stringify({ token }) });
      const headers = { cookie: session.headers.get("set-cookie")?.split(";")[0] ?? "" };
      return async (path: string) =>
        (await (await fetch(`${url}/admin/api${path}`, { headers })).json()) as { data: unknown[] };
    },
    /** Kills a role's process, and starts another. */
    async crash(name: string) {
      for (const running of roles.filter(({ role }) => role === name)) {
        running.child.kill("SIGKILL");
        running.child = serve(name);
        await untilReady(running.child);
      }
    },
    async stop() {
      await Promise.all(roles.map(({ child }) => child.kill() && once(child, "exit")));
      distant?.close();
      await servers.stop();
      await rm(dataDir, { recursive: true, force: true });
    },
  };
}

function untilReady(child: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    child.once("exit", () => reject(new Error("A role ended before it was ready")));
    if (!child.stdout) return;
    createInterface(child.stdout).on("line", (line) => {
      if (line.includes('"msg":"ready"')) resolve();
      else if (!line.includes('"level":"info"')) console.error(line);
    });
  });
}

/** Meaningful only for servers that run as programs of this machine, not in Docker. */
async function serverPids(dataDir: string, redisUrl: string) {
  const redis = createRedis(redisUrl, () => {});
  await untilConnected(redis);
  const info = await redis.info("server");
  redis.disconnect();
  const postmaster = await readFile(join(dataDir, "postgres", "postmaster.pid"), "utf8").catch(() => undefined);
  return postmaster
    ? { postgres: Number.parseInt(postmaster, 10), redis: Number(/process_id:(\d+)/.exec(info)?.[1]) }
    : {};
}
