import { createCipheriv, createDecipheriv, createHash, hkdfSync, randomBytes } from "node:crypto";

const FORMAT = "v1.";
const IV_BYTES = 12;
const TAG_BYTES = 16;
const CACHED_SECRETS = 10_000;

export class WrongKeyError extends Error {}

/** Protects secrets that the service must use again. Those it only checks are stored as a `digest`. */
export interface Vault {
  seal(secret: string): string;
  /** Throws if the value was sealed under another key. */
  open(sealed: string): string;
  /** The same sealing under the current key, or nothing if it is under that already. Throws like `open`. */
  reseal(sealed: string): string | undefined;
}

/** What tells one sealing of a secret from another, and outlasts `reseal`: its random start. */
export const sealingOf = (sealed: string) => sealed.slice(0, FORMAT.length + (IV_BYTES * 4) / 3);

const deriveKey = (secretKey: string) => Buffer.from(hkdfSync("sha256", secretKey, "", "switchboard secrets", 32));
const bytesOf = (sealed: string) => Buffer.from(sealed.slice(FORMAT.length), "base64url");

function encrypt(key: Buffer, iv: Buffer, secret: string): string {
  const cipher = createCipheriv("aes-256-gcm", key, iv);
  return FORMAT + Buffer.concat([iv, cipher.update(secret), cipher.final(), cipher.getAuthTag()]).toString("base64url");
}

function decrypt(key: Buffer, sealed: string): string {
  const bytes = bytesOf(sealed);
  const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
  decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
}

/** Seals under `secretKey`, and opens what either key sealed. */
export function createVault(secretKey: string, previousKey?: string): Vault {
  const key = deriveKey(secretKey);
  const previous = previousKey === undefined ? undefined : deriveKey(previousKey);
  // Every send and delivery opens a secret.
  const opened = new Map<string, string>();

  function read(sealed: string): { secret: string; isCurrent: boolean } {
    for (const candidate of previous ? [key, previous] : [key]) {
      try {
        return { secret: decrypt(candidate, sealed), isCurrent: candidate === key };
      } catch {}
    }
    throw new WrongKeyError(
      "A stored secret is not encrypted with this process's SECRET_KEY: restart it with the current one",
    );
  }

  return {
    seal: (secret) => encrypt(key, randomBytes(IV_BYTES), secret),
    open(sealed) {
      let secret = opened.get(sealed);
      if (secret === undefined) {
        secret = read(sealed).secret;
        if (opened.size >= CACHED_SECRETS) opened.clear();
        opened.set(sealed, secret);
      }
      return secret;
    },
    reseal(sealed) {
      const { secret, isCurrent } = read(sealed);
      // Keeping the IV is safe: under any one key it still meets only this secret.
      return isCurrent ? undefined : encrypt(key, bytesOf(sealed).subarray(0, IV_BYTES), secret);
    },
  };
}

export function newSecret(prefix: string): string {
  return prefix + randomBytes(24).toString("hex");
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url");
}
