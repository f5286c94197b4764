import { readFile } from "node:fs/promises";
import { parseSettings } from "@switchboard/channels/settings";
import type { Environment, Settings } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { parse } from "dotenv";
import { decode } from "../system/decode.ts";
import { errorCode } from "../system/error-code.ts";
import { doubtsAbout } from "./env-doubts.ts";
import { misspeltSettings } from "./misspelt.ts";

export async function readSettings({ namesTypos = false } = {}): Promise<Settings> {
  const { environment, doubts } = await readEnvironment();
  for (const doubt of doubts) console.error(doubt);
  for (const { name, meant } of namesTypos ? misspeltSettings(environment) : [])
    console.error(`${name} is set, but is no setting. Did you mean ${meant}?`);
  return parseSettings(environment);
}

/** The environment, over the `.env` file of the working folder. */
export async function readEnvironment(): Promise<{ environment: Environment; doubts: string[] }> {
  const text = await readEnvFile();
  const parsed = parse(text);
  return { environment: { ...parsed, ...process.env }, doubts: doubtsAbout(text, parsed) };
}

async function readEnvFile(): Promise<string> {
  try {
    return decode(await readFile(".env"));
  } catch (error) {
    const code = errorCode(error);
    // A folder of that name is most likely a Python environment.
    if (code === "ENOENT" || code === "EISDIR") return "";
    throw new SetupError(`.env cannot be read (${code}): let this user read it, or run from another folder.`);
  }
}
