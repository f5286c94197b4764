import { createCipheriv, createDecipheriv, createHash, hkdfSync, randomBytes } from "node:crypto";

const FORMAT = "v1.";
const IV_BYTES = 12;
const TAG_BYTES = 16;
const CACHED_SECRETS = 10_000;

/** Protects secrets that the service must use again. Those it only checks are stored as a `digest`. */
export interface Vault {
  seal(secret: string): string;
  /** Throws if the value was sealed under another key. */
  open(sealed: string): string;
}

export function createVault(secretKey: string): Vault {
  const key = Buffer.from(hkdfSync("sha256", secretKey, "", "switchboard secrets", 32));
  // Every send and delivery opens a secret.
  const opened = new Map<string, string>();

  function decrypt(sealed: string): string {
    const bytes = Buffer.from(sealed.slice(FORMAT.length), "base64url");
    const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  }

  return {
    seal(secret) {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv("aes-256-gcm", key, iv);
      const bytes = Buffer.concat([iv, cipher.update(secret), cipher.final(), cipher.getAuthTag()]);
      return FORMAT + bytes.toString("base64url");
    },
    open(sealed) {
      let secret = opened.get(sealed);
      if (secret === undefined) {
        secret = decrypt(sealed);
        if (opened.size >= CACHED_SECRETS) opened.clear();
        opened.set(sealed, secret);
      }
      return secret;
    },
  };
}

export function newSecret(prefix: string): string {
  return prefix + randomBytes(24).toString("hex");
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url");
}
