import { buffer } from "node:stream/consumers";
import { EVENT_TYPES, type EventType } from "@switchboard/shared/contract/events";
import { isLoopback } from "@switchboard/shared/util/addresses";
import { decode } from "../system/decode.ts";
import { CommandError } from "./command-error.ts";

const unquote = (text: string) => text.trim().replace(/^(["'])(.*)\1$/, "$2");

/** An address as people type it: `3000/hook` and `localhost:3000` are local, and a bare remote host is https. */
export function readAddress(typed: string, source: string): URL {
  const text = unquote(typed).replace(/^:?(\d{1,5})(?=$|[/?])/, "localhost:$1");
  const hasScheme = text.includes("://");
  const whole = hasScheme ? text : `http://${text}`;
  const url = !text.startsWith("/") && URL.canParse(whole) ? new URL(whole) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new CommandError(`${source} is not an http or https address.`, "Give one like http://localhost:3000.");
  }
  if (url.username || url.password) {
    throw new CommandError(`${source} has a user name or password in it.`, "Give the address without them.");
  }
  return hasScheme || isLoopback(url.hostname) ? url : new URL(`https://${text}`);
}

/** The types that `--type` names: given once or more, with commas, or as `message.*`. */
export function readTypes(typed: string[] | undefined): EventType[] | undefined {
  const types = typed
    ?.flatMap((list) => list.trim().split(/\s*,\s*/))
    .flatMap((name) => {
      const named = EVENT_TYPES.filter((type) =>
        name.endsWith("*") ? type.startsWith(name.slice(0, -1)) : type === name,
      );
      if (named.length > 0) return named;
      throw new CommandError(`--type "${name}" is no event type.`, `Choose from ${EVENT_TYPES.join(", ")}.`);
    });
  return types && [...new Set(types)];
}

/** Standard input, without the line break that ends it. */
export async function readStdin(): Promise<string> {
  const bytes = await buffer(process.stdin);
  try {
    return decode(bytes, { fatal: true }).replace(/(\r?\n)+$/, "");
  } catch {
    throw new CommandError("Standard input is not UTF-8 text.", "Convert it, or send a file with --file.");
  }
}

/** A key or token with whatever was copied along. `-` reads it from standard input, out of the shell's history. */
export async function readSecret(typed: string): Promise<string> {
  return unquote(typed === "-" ? await readStdin() : typed);
}
