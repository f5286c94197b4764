import { isUtf8 } from "node:buffer";
import type { Upload } from "../files/store.ts";
import { badRequest } from "../http/bot-api-errors.ts";
import type { Multipart } from "../http/multipart.ts";

/** A call's parameters. Like Telegram, it sees each as a string, whichever encoding brought it. */
export class Params {
  readonly #values = new Map<string, string>();
  readonly #uploads: Map<string, Upload>;

  /** The first value of a name wins. */
  constructor(entries: Iterable<[string, unknown]>, uploads = new Map<string, Upload>()) {
    this.#uploads = uploads;
    for (const [name, value] of entries) {
      if (value === null || value === undefined || this.#values.has(name)) continue;
      this.#values.set(name, typeof value === "string" ? value : JSON.stringify(value));
    }
  }

  /** Empty when absent. */
  string(name: string): string {
    return this.#values.get(name) ?? "";
  }

  /** Telegram never refuses a number: it reads the leading digits and clamps them. */
  integer(name: string, fallback: number, min = -(2 ** 31), max = 2 ** 31 - 1): number {
    const text = this.string(name);
    return text === "" ? fallback : Math.min(max, Math.max(min, Number.parseInt(text, 10) || 0));
  }

  boolean(name: string): boolean {
    return ["true", "yes", "1"].includes(this.string(name).trim().toLowerCase());
  }

  /** The file in the part of that name, or in the part that the parameter names as `attach://<part>`. */
  upload(name: string): Upload | undefined {
    return this.#uploads.get(/^attach:\/\/(.+)/.exec(this.string(name))?.[1] ?? name);
  }

  /** Undefined when absent, null when it is not JSON. */
  json(name: string): unknown {
    const text = this.string(name);
    return text === "" ? undefined : parseJson(text);
  }
}

export function readParams(url: string, contentType = "", body?: Buffer | Multipart): Params {
  const queryStart = url.indexOf("?");
  const query = queryStart === -1 ? [] : formEntries(Buffer.from(url.slice(queryStart + 1), "latin1"));
  if (body && !Buffer.isBuffer(body)) return new Params([...query, ...multipartEntries(body)], body.uploads);
  return new Params([...query, ...(body?.length ? bodyEntries(contentType, body) : [])]);
}

function bodyEntries(contentType: string, body: Buffer): Iterable<[string, unknown]> {
  switch (contentType.split(";")[0]?.trim().toLowerCase()) {
    case "application/json":
      return jsonEntries(body);
    case "application/x-www-form-urlencoded":
      return formEntries(body);
    default:
      return [];
  }
}

function jsonEntries(body: Buffer): [string, unknown][] {
  requireUtf8(body);
  const parsed = parseJson(body.toString());
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) {
    throw badRequest("can't parse JSON object");
  }
  return Object.entries(parsed);
}

function formEntries(form: Buffer): URLSearchParams {
  // URLSearchParams would hide bad bytes behind U+FFFD.
  const toByte = (_: string, hex: string) => String.fromCharCode(Number.parseInt(hex, 16));
  requireUtf8(Buffer.from(form.toString("latin1").replace(/%([\da-f]{2})/gi, toByte), "latin1"));
  return new URLSearchParams(form.toString());
}

function multipartEntries({ fields }: Multipart): [string, unknown][] {
  for (const [, bytes] of fields) requireUtf8(bytes);
  return fields.map(([name, bytes]) => [name, bytes.toString()]);
}

function requireUtf8(bytes: Buffer): void {
  if (!isUtf8(bytes)) throw badRequest("strings must be encoded in UTF-8");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
