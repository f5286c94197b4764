import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFile, chmod, mkdir, open, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { readIfPresent } from "../system/files.ts";
import { isRoot, lastLine, run } from "../system/programs.ts";

export interface Account {
  uid: number;
  gid: number;
}

export const POSTGRES_USER = "switchboard";

/** The C locale exists everywhere, so data made by one source of Postgres can be reopened by another. */
export const INITDB_OPTIONS = ["--encoding=UTF8", "--locale=C", "--auth=scram-sha-256"];

const NOBODY: Account = { uid: 65_534, gid: 65_534 };

/** The major version that wrote the folder, which is the only one that can open it. */
export async function majorVersionOf(folder: string): Promise<number | undefined> {
  const version = await readIfPresent(join(folder, "PG_VERSION"));
  return version === undefined ? undefined : Number.parseInt(version, 10);
}

/** Postgres refuses to run as root, so root runs it as the owner of the data or else as `nobody`. */
export async function accountFor(folder: string): Promise<Account | undefined> {
  if (!isRoot()) return undefined;
  const owner = await stat(folder).catch(() => undefined);
  return owner?.uid ? { uid: owner.uid, gid: owner.gid } : NOBODY;
}

/** Gives the folder the owner and mode that Postgres insists on, which a copy or a restored backup may have lost. */
export async function prepareFolder(folder: string, account: Account | undefined): Promise<void> {
  await mkdir(folder, { recursive: true });
  await chmod(folder, 0o700);
  if (account && (await stat(folder)).uid !== account.uid) {
    await run("chown", ["-RH", `${account.uid}:${account.gid}`, folder]);
  }
}

/**
 * Lends a child process the way into the folder. Another account may be unable to walk there (through /root, say),
 * so it inherits the open folder and names it by descriptor. No permission on the way has to be loosened.
 */
export async function withAccess<T>(
  folder: string,
  account: Account | undefined,
  use: (access: { env: NodeJS.ProcessEnv; descriptors: number[] }) => Promise<T>,
): Promise<T> {
  const handle = await open(folder);
  const path = account && process.platform === "linux" ? "/proc/self/fd/3" : folder;
  try {
    return await use({ env: { PGDATA: path, LC_ALL: "C" }, descriptors: [handle.fd] });
  } finally {
    await handle.close();
  }
}

interface NewFolder {
  program: string;
  password: string;
  account: Account | undefined;
  durable: boolean;
}

/** Works beside the folder and renames, so that an interrupted first start leaves nothing half made. */
export async function initialiseFolder(folder: string, { program, password, account, durable }: NewFolder) {
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true, maxRetries: 5 });
  await prepareFolder(draft, account);
  const initdb = [join(dirname(program), "initdb"), `--username=${POSTGRES_USER}`, ...INITDB_OPTIONS];
  if (!durable) initdb.push("--no-sync");
  await withAccess(draft, account, async ({ env, descriptors }) => {
    const child = spawn("/bin/sh", ["-c", 'echo "$PASSWORD" | "$@" --pwfile=/dev/stdin', "sh", ...initdb], {
      stdio: ["ignore", "ignore", "pipe", ...descriptors],
      env: { ...env, PASSWORD: password },
      cwd: "/",
      ...account,
    });
    const [[status], errors] = await Promise.all([once(child, "exit"), child.stderr ? text(child.stderr) : ""]);
    if (status !== 0) throw new Error(/(?:FATAL|error):\s+(.+)/.exec(errors)?.[1] ?? lastLine(errors));
  });
  // Should Docker open this data one day, connections will come from its gateway rather than from loopback.
  await appendFile(join(draft, "pg_hba.conf"), "host all all all scram-sha-256\n");
  await rename(draft, folder);
}
