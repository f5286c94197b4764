import ipaddr from "ipaddr.js";
import * as v from "valibot";

// Each message completes the sentence "NAME must be …". None repeats the value, which may be a secret.

export function wholeNumber(min: number, max: number) {
  const message = `a whole number from ${min} to ${max}`;
  return v.pipe(
    v.string(),
    v.regex(/^\d+$/, message),
    v.transform(Number),
    v.minValue(min, message),
    v.maxValue(max, message),
  );
}

export const port = wholeNumber(1, 65_535);
export const count = wholeNumber(1, 1_000_000_000);

const FLAGS = new Map([
  ...["true", "1", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "0", "no", "off"].map((word) => [word, false] as const),
]);

export const flag = v.pipe(
  v.string(),
  v.check((text) => FLAGS.has(text.toLowerCase()), "true or false"),
  v.transform((text) => FLAGS.get(text.toLowerCase()) === true),
);

export function serverUrl(schemes: string[], example: string) {
  const prefix = new RegExp(`^(${schemes.join("|")})://.`);
  return v.pipe(v.string(), v.regex(prefix, `a URL like ${example}`));
}

export function httpRoot(example: string) {
  return v.pipe(
    v.string(),
    v.check((text) => /^https?:\/\/[^?#\s]+$/i.test(text) && URL.canParse(text), `an http(s) address like ${example}`),
    v.transform((text) => text.replace(/\/+$/, "")),
  );
}

const commaList = (text: string) => text.split(/[\s,]+/).filter(Boolean);
const isRange = (text: string) => ipaddr.isValidCIDR(text) || (/[.:]/.test(text) && ipaddr.isValid(text));
const withMask = (text: string) => (text.includes("/") ? text : `${text}/${text.includes(":") ? 128 : 32}`);

export const addressRanges = v.pipe(
  v.string(),
  v.check((text) => commaList(text).every(isRange), "a list of addresses or CIDR ranges like 10.0.0.0/8,fd00::/8"),
  v.transform((text) => commaList(text).map(withMask)),
);

export const flagOrRanges = v.pipe(
  v.string(),
  v.check(
    (text) => FLAGS.has(text.toLowerCase()) || commaList(text).every(isRange),
    "true, false or a list of CIDR ranges like 10.0.0.0/8,fd00::/8",
  ),
  v.transform((text) => FLAGS.get(text.toLowerCase()) ?? commaList(text).map(withMask)),
);
