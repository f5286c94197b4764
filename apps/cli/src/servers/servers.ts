import { SetupError } from "@switchboard/shared/config/setup-error";
import { fromCondaForge } from "./conda.ts";
import { fromDocker } from "./docker.ts";
import { findInstalled, fromInstalledPrograms, fromSystemPackages, installCommand } from "./installed.ts";
import { postgresRecipe } from "./postgres.ts";
import { redisRecipe } from "./redis.ts";
import type { Recipe, Report, Server } from "./server.ts";

interface ServerOptions {
  /** An existing folder for data, passwords and logs. */
  dataDir: string;
  databaseUrl?: string | undefined;
  redisUrl?: string | undefined;
  /** Whether a commit waits for the disk. Only tests turn it off. */
  durable?: boolean;
  report?: Report;
}

export interface Servers {
  databaseUrl: string;
  redisUrl: string;
  /** Resolves with the name of the first private server to end. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

const SOURCES = [fromInstalledPrograms, fromDocker, fromCondaForge, fromSystemPackages];

/** Uses the URLs that are given, and starts a private server for each that is not. */
export async function obtainServers(options: ServerOptions): Promise<Servers> {
  const { dataDir, databaseUrl, redisUrl, durable = true, report = () => {} } = options;
  const redis = redisUrl ? external(redisUrl) : await obtain(redisRecipe(dataDir), report);
  try {
    const postgres = databaseUrl ? external(databaseUrl) : await obtain(await postgresRecipe(dataDir, durable), report);
    return {
      databaseUrl: postgres.url,
      redisUrl: redis.url,
      ended: Promise.race([postgres.ended.then(() => "Postgres"), redis.ended.then(() => "Redis")]),
      async stop() {
        await Promise.all([postgres.stop(), redis.stop()]);
      },
    };
  } catch (error) {
    await redis.stop();
    throw error;
  }
}

function external(url: string): Server {
  return { url, ended: new Promise(() => {}), stop: async () => {} };
}

async function obtain(recipe: Recipe, report: Report): Promise<Server> {
  let firstFailure: string | undefined;
  for (const source of SOURCES) {
    try {
      const server = await source(recipe, report);
      if (server) return server;
    } catch (error) {
      if (error instanceof SetupError || !(error instanceof Error)) throw error;
      firstFailure ??= error.message.replace(/\.$/, "");
    }
  }
  const command = installCommand(recipe);
  const install = command ? `run \`${command}\`` : "install it or Docker";
  const cause = firstFailure ? `could not be started (${firstFailure})` : "is not installed";
  const cure = firstFailure && (await findInstalled(recipe)) ? "mend that" : install;
  throw new SetupError(`${recipe.wanted} ${cause}: ${cure}, or set ${recipe.urlSetting} to a server of your own.`);
}
