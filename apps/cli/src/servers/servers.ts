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

interface Servers {
  databaseUrl: string;
  redisUrl: string;
  /** Resolves when either private server ends. */
  ended: Server["ended"];
  stop(): Promise<void>;
}

const SOURCES = [fromInstalledPrograms, fromDocker, fromCondaForge, fromSystemPackages];

/** Uses the URLs that are given, and starts a private server for each that is not. */
export async function obtainServers(options: ServerOptions): Promise<Servers> {
  const { dataDir, databaseUrl, redisUrl, durable = true, report = () => {} } = options;
  const [postgres, redis] = await Promise.allSettled([
    databaseUrl ? external(databaseUrl) : postgresRecipe(dataDir, durable).then((recipe) => obtain(recipe, report)),
    redisUrl ? external(redisUrl) : obtain(redisRecipe(dataDir), report),
  ]);
  async function stop() {
    await Promise.all([postgres, redis].map((start) => start.status === "fulfilled" && start.value.stop()));
  }
  if (postgres.status === "rejected" || redis.status === "rejected") {
    await stop();
    const errors = [postgres, redis].flatMap((start) => (start.status === "rejected" ? [start.reason] : []));
    // One command installs both.
    if (errors.every((error) => error instanceof NotInstalled))
      throw new NotInstalled(errors.flatMap((e) => e.recipes));
    throw errors[0];
  }
  return {
    databaseUrl: postgres.value.url,
    redisUrl: redis.value.url,
    ended: Promise.race([postgres.value.ended, redis.value.ended]),
    stop,
  };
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
  if (!firstFailure) throw new NotInstalled([recipe]);
  const cure = (await findInstalled(recipe)) ? "mend that" : howToInstall([recipe]);
  throw new SetupError(
    `${recipe.wanted} could not be started (${firstFailure}): ${cure}, or set ${recipe.urlSetting}.`,
  );
}

class NotInstalled extends SetupError {
  readonly recipes: Recipe[];

  constructor(recipes: Recipe[]) {
    const all = (field: "wanted" | "urlSetting") => recipes.map((recipe) => recipe[field]).join(" and ");
    const are = recipes.length > 1 ? "are" : "is";
    super(`${all("wanted")} ${are} not installed: ${howToInstall(recipes)}, or set ${all("urlSetting")}.`);
    this.recipes = recipes;
  }
}

function howToInstall(recipes: Recipe[]): string {
  const command = installCommand(recipes);
  return command ? `run \`${command}\`` : "install Docker or micromamba";
}
