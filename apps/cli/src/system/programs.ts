import { type ExecFileOptions, execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";

export const isRoot = () => process.getuid?.() === 0;

export const pathFolders = () => (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);

/** Every program of one of these names, in the order of the folders. */
export function findPrograms(names: string[], folders = pathFolders()): string[] {
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter(existsSync);
}

/** Resolves with what the program printed, or rejects with the last line of its complaint. */
export async function run(program: string, args: string[], options: ExecFileOptions = {}): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)(program, args, { maxBuffer: 2 ** 26, ...options, encoding: "utf8" });
    return stdout;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new Error(lastLine(stderr || message));
  }
}

export const lastLine = (text: string) => text.trim().split("\n").at(-1)?.trim() ?? "";
