import { randomBytes } from "node:crypto";
import { errors } from "@switchboard/shared/contract/errors";

interface Credentials {
  /** The relay's root, with no slash at the end. */
  url: string;
  password: string;
  /** The relay signs nothing, so the address that it calls holds this. */
  token: string;
}

export function lineCredentials({ url, password }: { url: string; password: string }): string {
  if (password.trim() === "") throw errors.invalid("password", "must not be empty");
  return JSON.stringify({ url: rootOf(url.trim()), password, token: randomBytes(24).toString("base64url") });
}

export const readCredentials = (credentials: string): Credentials => JSON.parse(credentials);

function rootOf(pasted: string): string {
  const url = URL.canParse(pasted) ? new URL(pasted) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw errors.invalid("url", "must be the relay's address, starting with http:// or https://");
  }
  if (url.username || url.password) throw errors.invalid("url", "must not hold a user name or a password");
  return url.origin + url.pathname.replace(/\/api\/v1(\/.*)?$/, "").replace(/\/+$/, "");
}
