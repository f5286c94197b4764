import { existsSync } from "node:fs";
import { chmod, mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { lockFolder } from "../system/folder-lock.ts";
import { findPrograms, isRoot, run } from "../system/programs.ts";
import type { Recipe, Report, Source } from "./server.ts";

/** An environment cannot be moved into place once made, so this file marks the ones that were finished. */
const FINISHED = ".finished";

export const fromCondaForge: Source = async (recipe, report) => {
  const environment = join(cacheFolder(), recipe.packages.conda.replace(/\W+/g, "-"));
  if (!existsSync(join(environment, FINISHED))) {
    const installer = findInstaller();
    if (!installer) return undefined;
    await install(installer, recipe, environment, report);
  }
  const program = await recipe.findProgram([join(environment, "bin")]);
  if (!program) throw new Error(`the copy in ${environment} does not run`);
  return recipe.startProgram(program);
};

/** Root's home is closed to the account that Postgres runs as. */
function cacheFolder(): string {
  return join(isRoot() ? "/var/cache" : process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "switchboard");
}

/** Often `conda` and `micromamba` are only shell functions, and a variable names the program. */
function findInstaller(): string | undefined {
  const onPath = ["micromamba", "mamba", "conda"].flatMap((name) => findPrograms([name]));
  return [...onPath, process.env.MAMBA_EXE, process.env.CONDA_EXE].find((path) => path && existsSync(path));
}

async function install(installer: string, recipe: Recipe, environment: string, report: Report): Promise<void> {
  await mkdir(cacheFolder(), { recursive: true });
  await chmod(cacheFolder(), 0o755);
  const unlock = await waitForLock(cacheFolder());
  try {
    if (existsSync(join(environment, FINISHED))) return;
    report(`Installing ${recipe.name} from conda-forge into ${environment} (first start only)…`);
    await rm(environment, { recursive: true, force: true });
    const create = ["create", "--yes", "--quiet", "--prefix", environment, "--override-channels", "-c", "conda-forge"];
    await run("/bin/sh", ["-c", 'umask 022; exec "$@"', "sh", installer, ...create, recipe.packages.conda]);
    await writeFile(join(environment, FINISHED), "");
  } finally {
    unlock();
  }
}

async function waitForLock(folder: string): Promise<() => void> {
  for (;;) {
    const unlock = await lockFolder(folder);
    if (unlock) return unlock;
    await delay(200);
  }
}
