import { Switchboard } from "@switchboard/client";
import { CommandError } from "./command-error.ts";
import { readAddress, readSecret } from "./input.ts";
import { readLogins } from "./logins.ts";

export interface ConnectionOptions {
  url?: string;
  key?: string;
}

const LOCAL_SERVICE = "http://127.0.0.1:8080";

/** The service's address in one spelling, since logins are saved under it. */
export async function findService(options: ConnectionOptions): Promise<string> {
  const typed = options.url ?? (process.env.SWITCHBOARD_URL || (await readLogins()).current) ?? LOCAL_SERVICE;
  const { origin, pathname } = readAddress(typed, options.url === undefined ? "SWITCHBOARD_URL" : "--url");
  return origin + pathname.replace(/(\/v1|\/admin)?\/*$/, "");
}

export async function readKey(typed: string, source: string): Promise<string> {
  const key = (await readSecret(typed)).replace(/^bearer\s+/i, "");
  if (/^fk_(test|live)_[\w-]+$/.test(key)) return key;
  throw new CommandError(`${source} is not an API key.`, "A key is one word that begins with fk_test_ or fk_live_.");
}

async function findKey(url: string, options: ConnectionOptions): Promise<string> {
  if (options.key !== undefined) return readKey(options.key, "--key");
  if (process.env.SWITCHBOARD_KEY) return readKey(process.env.SWITCHBOARD_KEY, "SWITCHBOARD_KEY");
  // A saved key goes only to the address that it was saved for.
  const saved = (await readLogins()).services[url];
  if (saved) return readKey(saved.key, "The saved login's key");
  throw new CommandError(
    `There is no key for ${url}.`,
    `Run \`switchboard login --url ${url}\`, give --key, or set SWITCHBOARD_KEY.`,
  );
}

/** Someone is waiting at a terminal, so a wrong address must show soon. */
export const clientFor = (url: string, key = "") => new Switchboard({ url, key, maxRetries: 2 });

/** A client by the options, else the environment, else the saved login. */
export async function connect(options: ConnectionOptions) {
  const url = await findService(options);
  const key = await findKey(url, options);
  return { client: clientFor(url, key), key };
}
