import { randomBytes } from "node:crypto";
import { createLoginLink } from "@switchboard/core/access/login-links";

/** A browser's view of `/admin/api`. Every call gives `{status, headers, body}`. */
export function adminClient(url, { cookie = undefined, csrfToken = undefined } = {}) {
  async function request(method, path, body = undefined, headers = {}) {
    const response = await fetch(`${url}/admin/api${path}`, {
      method,
      headers: { ...(cookie && { cookie }), ...(csrfToken && { "dashboard-token": csrfToken }), ...headers },
      redirect: "manual",
      body: body === undefined || body instanceof FormData || typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text && response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      text,
      body: isJson ? JSON.parse(text) : text,
    };
  }
  return {
    cookie,
    csrfToken,
    request,
    get: (path, headers = {}) => request("GET", path, undefined, headers),
    post: (path, body = undefined, headers = {}) => request("POST", path, body, headers),
    patch: (path, body, headers = {}) => request("PATCH", path, body, headers),
    delete: (path, headers = {}) => request("DELETE", path, undefined, headers),
  };
}

export const newEmail = (domain = "example.com") => `${randomBytes(6).toString("hex")}@${domain}`;

/** What `switchboard login-link` makes: `{url, token}`. */
export async function loginLink(cluster, email = newEmail(), { operator = false } = {}) {
  const { url } = await createLoginLink(cluster.runtime, { email, operator });
  return { url, token: url.split("#token=")[1] };
}

/** A person signed in by a login link: an `adminClient` with their `user`. `cookie` is `name=value`. */
export async function signIn(cluster, email = newEmail(), { operator = false, url = cluster.url } = {}) {
  const { token } = await loginLink(cluster, email, { operator });
  // Every test is on one network, whose attempts are limited.
  await cluster.runtime.redis.del(cluster.runtime.redisKey("rate:sign-in:127.0.0.1"));
  const { status, headers, body, text } = await adminClient(url).post("/session/link", { token });
  if (status !== 200) throw new Error(`Signing in failed: ${text}`);
  const cookie = headers["set-cookie"].split(";")[0];
  return { ...adminClient(url, { cookie, csrfToken: body.csrf_token }), user: body.user };
}
