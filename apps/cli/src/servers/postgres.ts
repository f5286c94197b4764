import { existsSync, readdirSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { pingPostgres } from "@switchboard/shared/postgres/inspect";
import postgres from "postgres";
import { errorCode } from "../system/error-code.ts";
import { keptSecret } from "../system/files.ts";
import { LOOPBACK } from "../system/ports.ts";
import { findPrograms, run } from "../system/programs.ts";
import { dockerRun } from "./docker.ts";
import {
  type Account,
  accountFor,
  INITDB_OPTIONS,
  initialiseFolder,
  majorVersionOf,
  POSTGRES_USER,
  prepareFolder,
  withAccess,
} from "./postgres-folder.ts";
import type { Recipe } from "./server.ts";
import { supervise } from "./supervise.ts";

const OLDEST_MAJOR = 14;
const PREFERRED_MAJOR = 17;
const INVALID_PASSWORD = "28P01";

export const postgresImage = (major = PREFERRED_MAJOR) => `postgres:${major}`;

export function postgresOptions({ durable }: { durable: boolean }): string[] {
  return ["max_connections=300", "synchronous_commit=on", `fsync=${durable ? "on" : "off"}`].map((set) => `--${set}`);
}

export function postgresContainerVariables(password: string) {
  return {
    POSTGRES_USER,
    POSTGRES_PASSWORD: password,
    POSTGRES_DB: "postgres",
    POSTGRES_INITDB_ARGS: INITDB_OPTIONS.join(" "),
  };
}

export const postgresUrl = (password: string, host: string, port: number) =>
  `postgres://${POSTGRES_USER}:${password}@${host}:${port}/postgres`;

export async function postgresRecipe(dataDir: string, durable: boolean): Promise<Recipe> {
  const folder = join(dataDir, "postgres");
  const passwordFile = join(dataDir, "postgres-password");
  const dataMajor = await majorVersionOf(folder);
  const major = dataMajor ?? PREFERRED_MAJOR;
  const account = await accountFor(folder);
  const password = await keptSecret(passwordFile);
  const options = postgresOptions({ durable });
  const watched = {
    name: "Postgres",
    logFile: join(dataDir, "postgres.log"),
    answers: (url: string) => answers(url, passwordFile),
  };
  return {
    name: "Postgres",
    wanted: dataMajor ? `Postgres ${dataMajor} (which wrote ${folder})` : `Postgres ${OLDEST_MAJOR} or later`,
    urlSetting: "DATABASE_URL",
    image: postgresImage(major),
    packages: {
      conda: `postgresql=${major}`,
      apt: dataMajor ? `postgresql-${dataMajor}` : "postgresql",
      brew: `postgresql@${major}`,
    },
    usualFolders,
    findProgram: (folders) => findProgram(folders, account, dataMajor),
    async startProgram(program) {
      if (!(await majorVersionOf(folder))) await initialiseFolder(folder, { program, password, account, durable });
      await prepareFolder(folder, account);
      const command = [program, `--listen_addresses=${LOOPBACK}`, "--unix_socket_directories=", ...options];
      return withAccess(folder, account, (access) =>
        supervise({
          ...watched,
          launch: (port) => ({
            url: postgresUrl(password, LOOPBACK, port),
            command: [...command, `--port=${port}`],
            account,
            ...access,
          }),
        }),
      );
    },
    async startContainer() {
      const isNew = !existsSync(folder);
      await prepareFolder(folder, account);
      const container = {
        image: postgresImage(major),
        innerPort: 5432,
        user: `${account?.uid ?? process.getuid?.()}:${account?.gid ?? process.getgid?.()}`,
        variables: { ...postgresContainerVariables(password), PGDATA: "/pgdata" },
        volume: `${folder}:/pgdata`,
        args: ["postgres", "--listen_addresses=*", ...options],
      };
      try {
        return await supervise({
          ...watched,
          launch: (port) => ({ url: postgresUrl(password, LOOPBACK, port), ...dockerRun({ ...container, port }) }),
        });
      } catch (error) {
        // The next source must not find what a failed first start left.
        if (isNew) await rm(folder, { recursive: true, force: true });
        throw error;
      }
    },
  };
}

/** Debian, Red Hat, Homebrew and Postgres.app keep each version in a folder off the PATH. Newest first. */
function usualFolders(): string[] {
  const homes: [parent: string, name: RegExp][] = [
    ["/usr/lib/postgresql", /^\d+$/],
    ["/usr", /^pgsql-\d+$/],
    ["/opt/homebrew/opt", /^postgresql/],
    ["/usr/local/opt", /^postgresql/],
    ["/home/linuxbrew/.linuxbrew/opt", /^postgresql/],
    ["/Applications/Postgres.app/Contents/Versions", /^\d+$/],
  ];
  return homes
    .filter(([parent]) => existsSync(parent))
    .flatMap(([parent, name]) =>
      readdirSync(parent)
        .filter((entry) => name.test(entry))
        .sort()
        .reverse()
        .map((entry) => join(parent, entry, "bin")),
    );
}

async function findProgram(folders: string[], account: Account | undefined, dataMajor: number | undefined) {
  for (const link of findPrograms(["postgres"], folders)) {
    const program = realpathSync(link);
    if (!existsSync(join(dirname(program), "initdb"))) continue;
    // Asked as the account that will run it, which cannot reach a copy in root's home.
    const banner = await run(program, ["--version"], { cwd: "/", ...account }).catch(() => "");
    const major = Number(/\) (\d+)/.exec(banner)?.[1]);
    if (dataMajor ? major === dataMajor : major >= OLDEST_MAJOR) return program;
  }
  return undefined;
}

async function answers(url: string, passwordFile: string): Promise<boolean> {
  const sql = postgres(url, { max: 1, connect_timeout: 2, fetch_types: false, ssl: false });
  try {
    await pingPostgres(sql);
    return true;
  } catch (error) {
    if (errorCode(error) !== INVALID_PASSWORD) return false;
    throw new SetupError(
      `${passwordFile} does not open the data beside it: restore that file, or set DATA_DIR to a new folder.`,
    );
  } finally {
    await sql.end({ timeout: 0 });
  }
}
