import { MAX_JSON_DEPTH } from "@switchboard/shared/contract/limits";
import { storableText } from "@switchboard/shared/contract/text";

// A vendor's JSON is not held to the types that we declare for it, so its fields are read through these.

const MAX_ID_LENGTH = 512;

export const listOf = <T>(items: T[] | undefined): T[] => (Array.isArray(items) ? items : []);

export const textOf = (value: unknown) => (typeof value === "string" && value !== "" ? storableText(value) : undefined);

/** A size, a count or a date. */
export const amountOf = (value: unknown) =>
  typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : undefined;

export function maybeIdOf(value: unknown): string | undefined {
  const id = textOf(value);
  return id && id.length <= MAX_ID_LENGTH ? id : undefined;
}

/** Throws, which costs the one update that is being read. */
export function idOf(value: unknown): string {
  const id = maybeIdOf(value);
  if (!id) throw new TypeError("An id is missing or too long");
  return id;
}

/** A storable copy of a structure that is passed on unread, with null for whatever is nested too deep. */
export function pruned<T>(value: T, depth = MAX_JSON_DEPTH): T {
  if (typeof value === "string") return storableText(value) as T;
  if (value === null || typeof value !== "object") return value;
  if (depth === 0) return null as T;
  if (Array.isArray(value)) return value.map((item) => pruned(item, depth - 1)) as T;
  const entries = Object.entries(value).map(([key, item]) => [storableText(key), pruned(item, depth - 1)]);
  return Object.fromEntries(entries);
}

/** Whether a proxy gives this status only before it forwards a call. A 408 or a 499, say, can come after. */
export const isTurnedAway = (status: number) => status <= 407 || status === 429 || status === 451;

/** An object's fields apart from those named, or nothing if it has no others. */
export function othersOf(given: unknown, known: readonly string[]): Record<string, unknown> | undefined {
  if (!given || typeof given !== "object") return undefined;
  const others = Object.entries(given).filter(([name, value]) => value !== undefined && !known.includes(name));
  return others.length > 0 ? Object.fromEntries(others) : undefined;
}

/** A body as JSON, or nothing if it is not JSON. */
export function jsonOf<T>(body: Buffer): T | undefined {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}
