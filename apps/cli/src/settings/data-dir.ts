import { access, constants, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { errorCode } from "../system/error-code.ts";
import { keptSecret, readIfPresent, writePrivateFile } from "../system/files.ts";
import { isFolderLocked, lockFolder } from "../system/folder-lock.ts";

type ServerUrls = Partial<Pick<Settings, "databaseUrl" | "redisUrl">>;

const serversFile = (dataDir: string) => join(dataDir, "servers.json");

/** Makes the folder this process's own until it ends. */
export async function claimDataDir(dataDir: string): Promise<void> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await access(dataDir, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (error) {
    throw new SetupError(
      `${dataDir} cannot be written (${errorCode(error)}): set DATA_DIR to a folder that this user can write to.`,
    );
  }
  if (!(await lockFolder(dataDir))) {
    throw new SetupError(`Another \`switchboard up\` is using ${dataDir}: stop it, or set DATA_DIR to another folder.`);
  }
  await forgetServers(dataDir);
}

export const keptSecretKey = (dataDir: string) => keptSecret(join(dataDir, "secret-key"));

export const recordServers = (dataDir: string, urls: ServerUrls) =>
  writePrivateFile(serversFile(dataDir), JSON.stringify(urls));

export const forgetServers = (dataDir: string) => rm(serversFile(dataDir), { force: true });

/** Fills the URLs that are not set with those of the private servers of a running `up`. */
export async function withPrivateServers(settings: Settings): Promise<Settings> {
  // A killed `up` leaves its record behind, but not its lock.
  if (!(await isFolderLocked(settings.dataDir))) return settings;
  const recorded: ServerUrls = JSON.parse((await readIfPresent(serversFile(settings.dataDir))) ?? "{}");
  return {
    ...settings,
    databaseUrl: settings.databaseUrl ?? recorded.databaseUrl,
    redisUrl: settings.redisUrl ?? recorded.redisUrl,
  };
}
