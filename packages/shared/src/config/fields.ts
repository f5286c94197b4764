import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import * as v from "valibot";
import { escapeCredentials } from "./credential-url.ts";

// Each message completes the sentence "set it to …". None repeats the value, which may be a secret.

export function wholeNumber(min: number, max: number) {
  const message = `a whole number from ${min} to ${max}`;
  return v.pipe(
    v.string(),
    v.regex(/^(\d+|\d{1,3}([,_]\d{3})+)$/, message),
    v.transform((text) => Number(text.replace(/[,_]/g, ""))),
    v.minValue(min, message),
    v.maxValue(max, message),
  );
}

export const port = wholeNumber(1, 65_535);
export const count = wholeNumber(1, 1_000_000_000);

const FLAGS = new Map([
  ...["true", "1", "yes", "y", "on", "enabled"].map((word) => [word, true] as const),
  ...["false", "0", "no", "n", "off", "disabled"].map((word) => [word, false] as const),
]);

export const flag = v.pipe(
  v.string(),
  v.check((text) => FLAGS.has(text.toLowerCase()), "true or false"),
  v.transform((text) => FLAGS.get(text.toLowerCase()) === true),
);

export const host = v.pipe(
  v.string(),
  v.transform((text) => text.replace(/^\[(.+)\]$/, "$1")),
  v.check((text) => /^[\w.-]+$/.test(text) || isIP(text) === 6, "a host name or address like 127.0.0.1, with no port"),
);

function serverUrl(isValid: (url: string) => boolean, example: string) {
  const message = `a URL like ${example}, with the password's special characters percent-encoded`;
  return v.pipe(v.string(), v.transform(escapeCredentials), v.check(isValid, message));
}

// The driver takes several hosts, or none, which `URL` does not.
function isPostgresUrl(url: string): boolean {
  const hosts = /^postgres(?:ql)?:\/\/(?=.)(?:[^/?]*@)?([^/?@]*)(?:\/[^/?]*)?(?:\?.*)?$/.exec(url)?.[1];
  return hosts?.split(",").every((host) => /^(\[.+\]|[^:]*)(:\d*)?$/.test(host)) ?? false;
}

const isRedisUrl = (url: string) => /^rediss?:\/\/[^/?#]+(\/(\d+\/?)?)?(\?.*)?$/.test(url) && URL.canParse(url);

export const postgresUrl = serverUrl(isPostgresUrl, "postgres://user:password@host:5432/switchboard");
export const redisUrl = serverUrl(isRedisUrl, "redis://:password@host:6379");

export function httpRoot(example: string) {
  return v.pipe(
    v.string(),
    v.check((text) => /^https?:\/\/[^?#\s]+$/i.test(text) && URL.canParse(text), `an http(s) address like ${example}`),
    v.transform((text) => text.replace(/\/+$/, "")),
  );
}

const commaList = (text: string) => text.split(/[\s,]+/).filter(Boolean);
// ipaddr alone would read 10/8 as 0.0.0.10/8, and 010.0.0.1 as 8.0.0.1.
const isRange = (text: string) => isIP(text.split("/")[0] ?? "") !== 0 && ipaddr.isValidCIDR(withMask(text));
const withMask = (text: string) => (text.includes("/") ? text : `${text}/${text.includes(":") ? 128 : 32}`);

export const addressRanges = v.pipe(
  v.string(),
  v.check((text) => commaList(text).every(isRange), "a list of addresses or CIDR ranges like 10.0.0.0/8,fd00::/8"),
  v.transform((text) => commaList(text).map(withMask)),
);

export const flagOrRanges = v.union(
  [flag, addressRanges],
  "true, false or a list of CIDR ranges like 10.0.0.0/8,fd00::/8",
);
