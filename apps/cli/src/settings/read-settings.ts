import { readFile } from "node:fs/promises";
import { type Environment, parseSettings, type Settings } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { parse } from "dotenv";
import { errorCode } from "../system/error-code.ts";

export const readSettings = async (): Promise<Settings> => parseSettings(await readEnvironment());

/** The environment, over the `.env` file of the working folder. */
export async function readEnvironment(): Promise<Environment> {
  return { ...parse(await readEnvFile()), ...process.env };
}

async function readEnvFile(): Promise<string> {
  try {
    const bytes = await readFile(".env");
    // Windows PowerShell writes UTF-16. The decoder drops either byte order mark.
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  } catch (error) {
    const code = errorCode(error);
    // A folder of that name is most likely a Python environment.
    if (code === "ENOENT" || code === "EISDIR") return "";
    throw new SetupError(`.env cannot be read (${code}): let this user read it, or run from another folder.`);
  }
}
