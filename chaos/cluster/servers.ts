import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fromCondaForge } from "@switchboard/cli/servers/conda";
import { fromInstalledPrograms } from "@switchboard/cli/servers/installed";
import { postgresOptions, postgresRecipe, postgresUrl } from "@switchboard/cli/servers/postgres";
import { accountFor, initialiseFolder, withAccess } from "@switchboard/cli/servers/postgres-folder";
import { REDIS_OPTIONS, redisRecipe } from "@switchboard/cli/servers/redis";
import type { Recipe, Server } from "@switchboard/cli/servers/server";
import { supervise } from "@switchboard/cli/servers/supervise";
import { newSecret, writePrivateFile } from "@switchboard/cli/system/files";
import { LOOPBACK } from "@switchboard/cli/system/ports";
import { createRedis, type Redis, untilConnected } from "@switchboard/shared/redis/redis";
import postgres from "postgres";
import { lastingPort } from "./ports.ts";

/** A private server that can be crashed, and started again at the same address. It stops when this process ends. */
async function crashable(recipe: Recipe, launch: (program: string) => Promise<Server>, pid: () => Promise<number>) {
  let program = "";
  const launching = {
    ...recipe,
    startProgram(found: string) {
      program = found;
      return launch(program);
    },
  };
  const first = (await fromInstalledPrograms(launching, console.log)) ?? (await fromCondaForge(launching, console.log));
  // A signal would reach Docker's client, and not the server in the container.
  if (!first) throw new Error(`The chaos run needs ${recipe.wanted} as a program: install it, or install micromamba.`);
  let server = first;
  let upSince = 0;

  return {
    url: server.url,
    wasAwaySince: (time: number) => upSince >= time,
    async crash(signal: NodeJS.Signals) {
      const id = await pid();
      upSince = Number.POSITIVE_INFINITY;
      process.kill(id, signal);
      await server.ended;
    },
    async start() {
      server = await launch(program);
      upSince = Date.now();
    },
    stop: () => server.stop(),
  };
}

export async function startPostgres(dataDir: string) {
  const folder = join(dataDir, "postgres");
  const [password, port, account] = [newSecret(), await lastingPort(), await accountFor(folder)];
  const url = postgresUrl(password, LOOPBACK, port);
  const options = [`--listen_addresses=${LOOPBACK}`, `--port=${port}`, "--unix_socket_directories="];
  let initialised: Promise<void> | undefined;

  async function answers() {
    const sql = postgres(url, { max: 1, connect_timeout: 2, fetch_types: false, ssl: false });
    const answered = await sql`select 1`.then(Boolean, () => false);
    await sql.end({ timeout: 0 });
    return answered;
  }

  async function launch(program: string) {
    initialised ??= initialiseFolder(folder, { program, password, account, durable: true });
    await initialised;
    const command = [program, ...options, ...postgresOptions({ durable: true })];
    const logFile = join(dataDir, "postgres.log");
    return withAccess(folder, account, (access) =>
      supervise({ name: "Postgres", logFile, answers, launch: () => ({ url, command, account, ...access }) }),
    );
  }

  const pid = async () => Number.parseInt(await readFile(join(folder, "postmaster.pid"), "utf8"), 10);
  return crashable(await postgresRecipe(dataDir, true), launch, pid);
}

export async function startRedis(dataDir: string) {
  const [password, port] = [newSecret(), await lastingPort()];
  const url = `redis://:${password}@${LOOPBACK}:${port}`;
  const configFile = join(dataDir, "redis.conf");
  await writePrivateFile(configFile, `requirepass ${password}\n`);

  async function ask<T>(question: (redis: Redis) => Promise<T>): Promise<T> {
    const redis = createRedis(url, () => {}, { commandTimeout: 10_000 });
    try {
      await untilConnected(redis);
      return await question(redis);
    } finally {
      redis.disconnect();
    }
  }

  function launch(program: string) {
    const command = [program, configFile, "--dir", dataDir, "--bind", LOOPBACK, "--port", `${port}`, ...REDIS_OPTIONS];
    return supervise({
      name: "Redis",
      logFile: join(dataDir, "redis.log"),
      answers: () => ask((redis) => redis.ping()).then(Boolean, () => false),
      launch: () => ({ url, command, env: { LC_ALL: "C" } }),
    });
  }

  const pid = async () => Number(/process_id:(\d+)/.exec(await ask((redis) => redis.info("server")))?.[1]);
  return { ...(await crashable(redisRecipe(dataDir), launch, pid)), empty: () => ask((redis) => redis.flushall()) };
}
