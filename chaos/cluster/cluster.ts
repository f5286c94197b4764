import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { newSecret } from "@switchboard/cli/system/files";
import connect from "postgres";
import { lastingPort } from "./ports.ts";
import { COMMAND, createRoleProcess, type RoleProcess } from "./role-process.ts";
import { startPostgres, startRedis } from "./servers.ts";

export const ROLES = ["api", "gate", "dispatcher", "poller"];
export const REPLICAS = 3;
const REPLICA = fileURLToPath(new URL("../traffic/replica.ts", import.meta.url));
const UNLIMITED = "1000000000";

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

interface Options {
  dataDir: string;
  telegramUrl: string;
  simulatorUrl: string;
  onBadExit(description: string): void;
  /** Takes each step that undoes a start, as soon as it is needed. */
  onStop(step: () => Promise<unknown>): void;
}

/**
 * Two processes of each role, an app for the echoes, one whose replicas claim turns, and one on Slack and Discord.
 * Only rate limits are raised:
 * every timeout and lease of the service is the real one.
 */
export async function startCluster({ dataDir, telegramUrl, simulatorUrl, onBadExit, onStop }: Options) {
  const redis = await startRedis(dataDir);
  onStop(redis.stop);
  const postgres = await startPostgres(dataDir);
  onStop(postgres.stop);
  const shared = {
    DATABASE_URL: postgres.url,
    REDIS_URL: redis.url,
    SECRET_KEY: newSecret(),
    DATA_DIR: dataDir,
    // Left to follow each PORT it would differ, and one poller would stand by.
    BASE_URL: "http://switchboard.invalid",
    TELEGRAM_API_ROOT: telegramUrl,
    WEBHOOK_ALLOW_PRIVATE: "true",
    KEY_REQUESTS_PER_MINUTE: UNLIMITED,
    NEW_CONTACTS_PER_HOUR: UNLIMITED,
    NEW_CONTACTS_PER_DAY: UNLIMITED,
    FREE_PLAN_NEW_CONTACTS_PER_DAY: UNLIMITED,
    TELEGRAM_SENDS_PER_SECOND: UNLIMITED,
    SLACK_API_ROOT: `${simulatorUrl}/slack/api`,
    SLACK_SENDS_PER_SECOND: UNLIMITED,
    DISCORD_API_ROOT: `${simulatorUrl}/discord/api`,
    DISCORD_SENDS_PER_SECOND: UNLIMITED,
  };
  const run = (...args: string[]) =>
    promisify(execFile)(process.execPath, [COMMAND, ...args], { env: shared, cwd: dataDir });
  await run("migrate");
  const createApp = async (name: string): Promise<string> =>
    JSON.parse((await run("apps", "create", "--name", name, "--json")).stdout).live_key;
  const [key, turnsKey, socketsKey] = await Promise.all([
    createApp("Echoes"),
    createApp("Turns"),
    createApp("Sockets"),
  ]);

  const serverWasAwaySince = (time: number) => postgres.wasAwaySince(time) || redis.wasAwaySince(time);
  const processes = new Map<string, RoleProcess>();
  const add = (name: string, args: string[], env: Record<string, string>) =>
    processes.set(name, createRoleProcess({ name, args, env, dataDir, serverWasAwaySince, onBadExit }));
  const apis: string[] = [];
  for (const role of ROLES) {
    for (const name of [`${role}-1`, `${role}-2`]) {
      const port = await lastingPort();
      if (role === "api") apis.push(`http://127.0.0.1:${port}`);
      const args = ["--import", import.meta.resolve("./name-caller.mjs"), COMMAND, "serve", role];
      add(name, args, { ...shared, PORT: `${port}`, CHAOS_CALLER: name });
    }
  }
  for (let index = 0; index < REPLICAS; index++) {
    // Each stays with one api, so a fault of that api cuts it off from the turns that it holds.
    const env = { SWITCHBOARD_URL: apis[index % apis.length] ?? "", SWITCHBOARD_KEY: turnsKey };
    add(`replica-${index + 1}`, ["--import", import.meta.resolve("tsx"), REPLICA], env);
  }
  onStop(() => Promise.all([...processes.values()].map((each) => each.retire())));
  await Promise.all([...processes.values()].map((each) => each.start()));
  await checkNoneStandsBy(postgres.url);
  return { postgres, redis, processes, apis, key, turnsKey, socketsKey };
}

/** A worker that stands by races nobody, and the run would prove less than it says. */
async function checkNoneStandsBy(databaseUrl: string): Promise<void> {
  const sql = connect(databaseUrl, { max: 1 });
  const kinds = await sql`select distinct settings::text from workers`.finally(() => sql.end());
  if (kinds.length !== 1) throw new Error("The workers' settings differ, so some would stand by");
}
