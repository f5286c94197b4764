import { randomBytes } from "node:crypto";
import { readFile, rename, writeFile } from "node:fs/promises";
import { errorCode } from "./error-code.ts";

export const newSecret = () => randomBytes(32).toString("hex");

export async function readIfPresent(path: string): Promise<string | undefined> {
  try {
    return await readFile(path, "utf8");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Only this user can read the file, and a crash never leaves half of it. */
export async function writePrivateFile(path: string, text: string): Promise<void> {
  await writeFile(`${path}.new`, text, { mode: 0o600, flush: true });
  await rename(`${path}.new`, path);
}

/** The secret kept at `path`, generated on first use. */
export async function keptSecret(path: string): Promise<string> {
  const kept = (await readIfPresent(path))?.trim();
  if (kept) return kept;
  const secret = newSecret();
  await writePrivateFile(path, `${secret}\n`);
  return secret;
}
