import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { newSecret } from "@switchboard/cli/system/files";
import { lastingPort } from "./ports.ts";
import { COMMAND, createRoleProcess, type RoleProcess } from "./role-process.ts";
import { startPostgres, startRedis } from "./servers.ts";

export const ROLES = ["api", "gate", "dispatcher", "poller"];
const UNLIMITED = "1000000000";

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

interface Options {
  dataDir: string;
  telegramUrl: string;
  onBadExit(description: string): void;
  /** Takes each step that undoes a start, as soon as it is needed. */
  onStop(step: () => Promise<unknown>): void;
}

/** Two processes of each role, and one app. Only rate limits are raised: every timeout and lease is the real one. */
export async function startCluster({ dataDir, telegramUrl, onBadExit, onStop }: Options) {
  const redis = await startRedis(dataDir);
  onStop(redis.stop);
  const postgres = await startPostgres(dataDir);
  onStop(postgres.stop);
  const shared = {
    DATABASE_URL: postgres.url,
    REDIS_URL: redis.url,
    SECRET_KEY: newSecret(),
    DATA_DIR: dataDir,
    TELEGRAM_API_ROOT: telegramUrl,
    WEBHOOK_ALLOW_PRIVATE: "true",
    KEY_REQUESTS_PER_MINUTE: UNLIMITED,
    TELEGRAM_SENDS_PER_SECOND: UNLIMITED,
  };
  const run = (...args: string[]) =>
    promisify(execFile)(process.execPath, [COMMAND, ...args], { env: shared, cwd: dataDir });
  await run("migrate");
  const key: string = JSON.parse((await run("apps", "create", "--name", "Chaos", "--json")).stdout).live_key;

  const serverWasAwaySince = (time: number) => postgres.wasAwaySince(time) || redis.wasAwaySince(time);
  const processes = new Map<string, RoleProcess>();
  const apis: string[] = [];
  for (const role of ROLES) {
    for (const name of [`${role}-1`, `${role}-2`]) {
      const port = await lastingPort();
      if (role === "api") apis.push(`http://127.0.0.1:${port}`);
      // The path tells the mock which process is calling.
      const env = { ...shared, PORT: `${port}`, TELEGRAM_API_ROOT: `${telegramUrl}/${name}` };
      processes.set(name, createRoleProcess({ name, role, env, dataDir, serverWasAwaySince, onBadExit }));
    }
  }
  onStop(() => Promise.all([...processes.values()].map((each) => each.retire())));
  await Promise.all([...processes.values()].map((each) => each.start()));
  return { postgres, redis, processes, apis, key };
}
