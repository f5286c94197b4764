import { join } from "node:path";
import { Redis } from "ioredis";
import { newSecret, writePrivateFile } from "../system/files.ts";
import { LOOPBACK } from "../system/ports.ts";
import { findPrograms, run } from "../system/programs.ts";
import { dockerRun } from "./docker.ts";
import type { Recipe } from "./server.ts";
import { supervise } from "./supervise.ts";

export const REDIS_IMAGE = "redis:8";

/** Nothing is saved, since Postgres holds the truth; nothing may be evicted, since streams hold work in flight. */
export const REDIS_OPTIONS = ["--save", "", "--appendonly", "no", "--maxmemory-policy", "noeviction"];

export function redisRecipe(dataDir: string): Recipe {
  const password = newSecret();
  // In a file, because an argument would show in `ps`.
  const config = `requirepass ${password}\n`;
  const urlAt = (port: number) => `redis://:${password}@${LOOPBACK}:${port}`;
  const watched = { name: "Redis", logFile: join(dataDir, "redis.log"), answers };
  return {
    name: "Redis",
    wanted: "Redis 6.2 or later",
    urlSetting: "REDIS_URL",
    image: REDIS_IMAGE,
    packages: { conda: "redis-server=8", apt: "redis-server", brew: "redis" },
    usualFolders: () => ["/opt/homebrew/bin", "/usr/local/bin"],
    findProgram,
    async startProgram(program) {
      const configFile = join(dataDir, "redis.conf");
      await writePrivateFile(configFile, config);
      const command = [program, configFile, "--dir", dataDir, "--bind", LOOPBACK, ...REDIS_OPTIONS];
      return supervise({
        ...watched,
        // Redis refuses to start under a locale that is named but not installed.
        launch: (port) => ({ url: urlAt(port), command: [...command, "--port", `${port}`], env: { LC_ALL: "C" } }),
      });
    },
    startContainer() {
      const script = 'printf %s "$CONFIG" >/tmp/redis.conf && exec redis-server /tmp/redis.conf --dir /tmp "$@"';
      const container = {
        image: REDIS_IMAGE,
        innerPort: 6379,
        user: "65534:65534",
        variables: { CONFIG: config },
        args: ["sh", "-c", script, "sh", ...REDIS_OPTIONS],
      };
      return supervise({
        ...watched,
        launch: (port) => ({ url: urlAt(port), ...dockerRun({ ...container, port }) }),
      });
    },
  };
}

async function findProgram(folders: string[]): Promise<string | undefined> {
  for (const program of findPrograms(["redis-server", "valkey-server"], folders)) {
    const banner = await run(program, ["--version"]).catch(() => "");
    const [, major, minor] = /v=(\d+)\.(\d+)/.exec(banner) ?? [];
    if (Number(major) * 100 + Number(minor) >= 602) return program;
  }
  return undefined;
}

async function answers(url: string): Promise<boolean> {
  const redis = new Redis(url, { lazyConnect: true, retryStrategy: null, commandTimeout: 2000, disconnectTimeout: 0 });
  redis.on("error", () => {});
  try {
    await redis.connect();
    return (await redis.ping()) === "PONG";
  } catch {
    return false;
  } finally {
    redis.disconnect();
  }
}
