import { access, constants, mkdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import * as v from "valibot";
import { errorCode } from "../system/error-code.ts";
import { writePrivateFile } from "../system/files.ts";
import { CommandError } from "./command-error.ts";

const Logins = v.object({
  /** The address of the latest login. */
  current: v.optional(v.string()),
  services: v.record(v.string(), v.object({ key: v.string() })),
});
type Logins = v.InferOutput<typeof Logins>;

export function loginsPath(): string {
  const { XDG_CONFIG_HOME, APPDATA } = process.env;
  const usual = (process.platform === "win32" && APPDATA) || join(homedir(), ".config");
  return join(XDG_CONFIG_HOME && isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : usual, "switchboard", "logins.json");
}

export async function readLogins(): Promise<Logins> {
  try {
    return v.parse(Logins, JSON.parse(await readFile(loginsPath(), "utf8")));
  } catch (error) {
    const code = errorCode(error);
    if (code === "ENOENT" || code === "ENOTDIR") return { services: {} };
    // The parser's own message would quote a key.
    throw new CommandError(
      `The saved logins in ${loginsPath()} cannot be read (${code ?? "not in their format"}).`,
      "Delete that file and run `switchboard login` again, or give both --url and --key.",
    );
  }
}

function unwritable(error: unknown): never {
  throw new CommandError(
    `A login cannot be saved in ${dirname(loginsPath())} (${errorCode(error)}).`,
    "Let this user write there, or set XDG_CONFIG_HOME to another folder.",
  );
}

/** A key is handed out once, so a sign-in starts only if there is a place to keep it. */
export async function prepareLogins(): Promise<void> {
  const folder = dirname(loginsPath());
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch(unwritable);
  await access(folder, constants.W_OK).catch(unwritable);
  await readLogins();
}

export async function saveLogin(url: string, key: string): Promise<void> {
  const { services } = await readLogins();
  const logins: Logins = { current: url, services: { ...services, [url]: { key } } };
  await writePrivateFile(loginsPath(), `${JSON.stringify(logins, null, 2)}\n`).catch(unwritable);
}
