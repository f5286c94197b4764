import { createHmac, randomInt } from "node:crypto";
import { callOut } from "../http/call-out.ts";

/** JSON as Meta writes it, so that a receiver which verifies re-serialised JSON fails here too. */
export function metaJson(value: unknown): string {
  return JSON.stringify(value)
    .replaceAll("/", "\\/")
    .replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The receiver's status, or undefined if it gave none. */
export async function postSigned(url: string, appSecret: string, body: Buffer, stop: AbortSignal) {
  const signature = `sha256=${createHmac("sha256", appSecret).update(body).digest("hex")}`;
  const headers = { "content-type": "application/json", "x-hub-signature-256": signature };
  return (await callOut(url, { method: "POST", headers, body }, stop))?.status;
}

/** Why the callback failed the handshake, or undefined if it passed. */
export async function handshakeFailure(callback: string, verifyToken: string, stop: AbortSignal) {
  const challenge = String(randomInt(2 ** 31));
  const url = new URL(callback);
  url.searchParams.set("hub.mode", "subscribe");
  url.searchParams.set("hub.verify_token", verifyToken);
  url.searchParams.set("hub.challenge", challenge);
  const answer = await callOut(url, {}, stop);
  if (!answer) return "it could not be reached";
  if (answer.status !== 200) return `it answered ${answer.status}`;
  return answer.text === challenge ? undefined : "it did not answer with the bare challenge";
}
