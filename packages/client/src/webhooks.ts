import { WebhookError } from "./errors.ts";
import type { SwitchboardEvent } from "./generated/types.ts";

/** The body exactly as it arrived, never JSON that was parsed and written again. */
type RawBody = string | Uint8Array | ArrayBuffer;

export interface SignOptions {
  body: RawBody;
  /** Several while you rotate. */
  secret: string | string[];
  /** Milliseconds since 1970. Default the clock. */
  now?: number;
}

export interface VerifyOptions extends SignOptions {
  /** The `Service-Signature` header. */
  signature: string | string[] | null | undefined;
  /** Default 300. */
  toleranceSeconds?: number;
}

const encode = (text: string) => new TextEncoder().encode(text);
const toHex = (bytes: ArrayBuffer) =>
  Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (hex: string) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

function bytesOf(body: RawBody): Uint8Array {
  if (typeof body === "string") return encode(body);
  if (typeof body?.byteLength === "number") return new Uint8Array(body);
  throw new TypeError("`body` must be the raw request body, as a string or bytes, and not parsed JSON.");
}

function signed(timestamp: string | number, body: Uint8Array) {
  const prefix = encode(`t.${timestamp}.`);
  const whole = new Uint8Array(prefix.length + body.length);
  whole.set(prefix);
  whole.set(body, prefix.length);
  return whole;
}

function keysOf(secret: string | string[]) {
  const secrets = [secret].flat().flatMap((one) => one?.trim() || []);
  if (secrets.length === 0) throw new TypeError("`secret` is missing: give the endpoint's `whsec_…` secret.");
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  return Promise.all(
    secrets.map((it) => crypto.subtle.importKey("raw", encode(it), algorithm, false, ["sign", "verify"])),
  );
}

/** The `Service-Signature` header that the service would send with this body. */
export async function signWebhook({ body, secret, now = Date.now() }: SignOptions): Promise<string> {
  const timestamp = Math.floor(now / 1000);
  const data = signed(timestamp, bytesOf(body));
  const signatures = await Promise.all((await keysOf(secret)).map((key) => crypto.subtle.sign("HMAC", key, data)));
  return `t=${timestamp},v1=${signatures.map(toHex).join(",v1=")}`;
}

/** The event that a delivery holds. Throws a `WebhookError` unless the service signed it lately. */
export async function verifyWebhook(options: VerifyOptions): Promise<SwitchboardEvent> {
  const { signature, now = Date.now(), toleranceSeconds = 300 } = options;
  const body = bytesOf(options.body);
  const keys = await keysOf(options.secret);
  const fields = String(signature).split(",");
  const valuesOf = (pattern: RegExp) => fields.flatMap((field) => pattern.exec(field.trim())?.[1] ?? []);
  const [timestamp] = valuesOf(/^t=(\d+)$/);
  const offered = valuesOf(/^v1=([0-9a-f]{64})$/);
  if (!timestamp || offered.length === 0) {
    throw new WebhookError("malformed", "The Service-Signature header is missing, or is not `t=…,v1=…`.");
  }
  const data = signed(timestamp, body);
  // Web Crypto compares in constant time.
  const checks = keys.flatMap((key) => offered.map((hex) => crypto.subtle.verify("HMAC", key, fromHex(hex), data)));
  if (!(await Promise.all(checks)).includes(true)) {
    throw new WebhookError("mismatch", "No signature matches. Check the secret, and that the body is the raw one.");
  }
  if (!(Math.abs(now / 1000 - Number(timestamp)) <= toleranceSeconds)) {
    throw new WebhookError("stale", `The delivery was signed more than ${toleranceSeconds} seconds from now.`);
  }
  return JSON.parse(new TextDecoder().decode(body));
}
