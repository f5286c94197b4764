import { errors } from "./errors.ts";
import { MAX_JSON_DEPTH } from "./limits.ts";
import { storableText } from "./text.ts";

/** Reads JSON from outside: a BOM is skipped, nesting is bounded, and every string can be stored. */
export function parseJson(source: string): unknown {
  const text = source.replace(/^\uFEFF/, "");
  if (nestsTooDeep(text)) throw errors.invalid("body", `is nested more than ${MAX_JSON_DEPTH} levels deep`);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    const position = /at position (\d+)/.exec(String(error))?.[1];
    throw errors.invalid("body", `is not valid JSON${position ? ` (at character ${position})` : ""}`, hintFor(text));
  }
  return /\\u(0000|d[89a-f])/i.test(text) ? storable(value) : value;
}

/** What editors, shells and HTTP clients do to JSON unasked. */
function hintFor(text: string): string | undefined {
  if (/^\s*'/.test(text)) return "Your shell kept the single quotes: put the JSON in a file, and use `-d @file`.";
  if (/^\s*\{\s*[\w'“”„]/.test(text)) return 'Put straight double quotes (") around every name and string.';
  return /^[\w%.]+=/.test(text) ? 'Send JSON, like {"name": "value"}, rather than a form.' : undefined;
}

/** A copy of parsed JSON with every key and string made storable. */
export function storable<T>(value: T): T {
  if (typeof value === "string") return storableText(value) as T;
  if (Array.isArray(value)) return value.map(storable) as T;
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [storableText(key), storable(item)])) as T;
}

function nestsTooDeep(text: string): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (inString) {
      if (character === "\\") index++;
      else if (character === '"') inString = false;
    } else if (character === '"') inString = true;
    else if (character === "}" || character === "]") depth--;
    else if ((character === "{" || character === "[") && ++depth > MAX_JSON_DEPTH) return true;
  }
  return false;
}
