import { randomInt } from "node:crypto";
import { text } from "@switchboard/shared/contract/validate";
import * as v from "valibot";

/** No vowels, so no words, and no digits to mistake for letters (RFC 8628, section 6.1). */
const LETTERS = "BCDFGHJKLMNPQRSTVWXZ";
const LENGTH = 8;

const grouped = (letters: string) => `${letters.slice(0, LENGTH / 2)}-${letters.slice(LENGTH / 2)}`;

export const newUserCode = () =>
  grouped(Array.from({ length: LENGTH }, () => LETTERS[randomInt(LETTERS.length)]).join(""));

/** A code as people type it: in any case or width, with any dash, spaces or quotes, or none. */
export const TypedUserCode = v.pipe(
  text(100),
  v.transform((typed) =>
    typed
      .normalize("NFKC")
      .toUpperCase()
      .replace(/[^\p{L}\p{N}]/gu, ""),
  ),
  v.regex(new RegExp(`^[A-Z]{${LENGTH}}$`), `must be ${LENGTH} letters, like WDJB-MJHT`),
  v.transform(grouped),
);
