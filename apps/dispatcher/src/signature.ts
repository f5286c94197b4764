import { createHmac } from "node:crypto";

/** The `Service-Signature` header, with one `v1` for each secret in use. */
export function sign(body: string, secrets: string[], now: number): string {
  const t = Math.floor(now / 1000);
  const signatures = secrets.map((secret) => createHmac("sha256", secret).update(`t.${t}.`).update(body).digest("hex"));
  return `t=${t},v1=${signatures.join(",v1=")}`;
}
