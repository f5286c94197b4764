import { storableText } from "@switchboard/shared/contract/text";

const MAX_CHARACTERS = 255;
const KEPT_ENDING = 16;

/** A name without folders, control characters, or the direction marks that can disguise an extension. */
export function cleanFilename(given: string | null | undefined): string | null {
  const last = given?.split(/[/\\]/).at(-1) ?? "";
  const name = [...storableText(last.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, "")).trim()];
  if (name.length > MAX_CHARACTERS) name.splice(MAX_CHARACTERS - KEPT_ENDING, name.length - MAX_CHARACTERS);
  return name.every((character) => character === ".") ? null : name.join("");
}
