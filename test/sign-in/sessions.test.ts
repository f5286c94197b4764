import { beforeEach, expect, test } from "vitest";
import { age } from "../maintenance/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { adminClient, loginLink, newEmail, signIn } from "../support/sign-in.ts";
import { apiWith, hop } from "./helpers.ts";

const cluster = useCluster({ roles: ["api", "gate"] });
const redeem = (token, url = cluster.url, headers = {}) => adminClient(url).post("/session/link", { token }, headers);
const whoIs = async (client) => (await client.get("/session")).body.user;

beforeEach(() => cluster.runtime.redis.del(cluster.runtime.redisKey("rate:sign-in:127.0.0.1")));

test("a link outlasts previews, works once even in a race, and expires", async () => {
  const email = newEmail();
  const [{ token }, late] = [await loginLink(cluster, email), await loginLink(cluster)];
  const preview = (token) => adminClient(cluster.url).post("/session/link/preview", { token });
  expect((await preview(token)).body).toEqual({ email, operator: false });
  const answers = await Promise.all([token, token, token].map((it) => redeem(it)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 404, 404]);
  cluster.clock.advance({ minutes: 16 });
  expect([(await preview(late.token)).status, (await redeem(late.token)).status]).toEqual([404, 404]);
  expect((await redeem(7)).body.error.param).toBe("token");
});

test("the cookie is hidden from scripts, other sites and /v1, and no token is stored", async () => {
  const [used, unused] = [await loginLink(cluster), await loginLink(cluster)];
  const { headers, body } = await redeem(used.token);
  const [cookie, ...attributes] = headers["set-cookie"].split("; ");
  expect(attributes).toEqual(["Path=/admin", "Max-Age=1209600", "HttpOnly", "SameSite=Lax"]);
  expect(headers["cache-control"]).toBe("no-store");
  expect((await cluster.client().get("/v1/app", { cookie })).status).toBe(401);
  const stored = JSON.stringify(await cluster.sql`select hash from sessions union select hash from login_links`);
  for (const secret of [cookie.split("=")[1], unused.token, body.csrf_token]) expect(stored).not.toContain(secret);

  const url = await apiWith(cluster, { BASE_URL: "https://localhost/board" });
  expect((await redeem(unused.token, url)).headers["set-cookie"]).toMatch(/; Path=\/board\/admin;.*; Secure$/);
});

test("a write needs the session's own token and our origin", async () => {
  const [ada, lin] = [await signIn(cluster), await signIn(cluster)];
  const create = async (client, headers = {}) => (await client.post("/apps", { name: "Mine" }, headers)).status;
  expect(await create(adminClient(cluster.url))).toBe(401);
  expect(await create(adminClient(cluster.url, { cookie: ada.cookie }))).toBe(403);
  for (const headers of [
    { "dashboard-token": lin.csrfToken },
    { origin: "https://other.invalid" },
    { origin: cluster.simulator.url },
    { origin: "null" },
    { origin: "nonsense" },
    { "sec-fetch-site": "cross-site" },
    { "sec-fetch-site": "same-site" },
  ]) {
    expect(await create(ada, headers), JSON.stringify(headers)).toBe(403);
  }
  expect((await ada.get("/apps")).body.data).toEqual([]);
  for (const origin of [cluster.url, cluster.url.replace("127.0.0.1", "localhost")]) {
    expect(await create(ada, { origin, "sec-fetch-site": "same-origin" })).toBeLessThan(300);
  }
});

test("another site can sign nobody in or out", async () => {
  const { token } = await loginLink(cluster);
  expect((await redeem(token, cluster.url, { origin: "https://other.invalid" })).status).toBe(403);
  expect((await redeem(token)).status).toBe(200);
  const ada = await signIn(cluster);
  expect((await adminClient(cluster.url, { cookie: ada.cookie }).delete("/session")).status).toBe(403);
  expect(await whoIs(ada)).toEqual(ada.user);
});

test("signing out, or in as another, ends that session alone", async () => {
  const email = newEmail();
  const [laptop, phone] = [await signIn(cluster, email), await signIn(cluster, email)];
  expect((await laptop.delete("/session")).headers["set-cookie"]).toContain("Max-Age=0");
  expect([await whoIs(laptop), await whoIs(phone)]).toEqual([undefined, laptop.user]);
  await phone.post("/session/link", await loginLink(cluster));
  expect(await whoIs(phone)).toBeUndefined();
});

test("ADMIN_EMAILS is read at each request, and sessions outlast a new SECRET_KEY", async () => {
  const ada = await signIn(cluster);
  expect((await ada.get("/operator/apps")).status).toBe(403);
  const keys = {
    SECRET_KEY: "another key of thirty-two or more characters",
    SECRET_KEY_PREVIOUS: cluster.env.SECRET_KEY,
  };
  const there = adminClient(await apiWith(cluster, { ...keys, ADMIN_EMAILS: ada.user.email }), ada);
  expect((await there.get("/operator/apps")).status).toBe(200);
  expect((await there.delete("/session")).status).toBe(200);
});

test("attempts are limited per network", async () => {
  const url = await apiWith(cluster, { TRUSTED_PROXIES: "127.0.0.1" });
  const wrong = await Promise.all(Array.from({ length: 60 }, () => redeem("wrong", url)));
  expect(new Set(wrong.map(({ status }) => status))).toEqual(new Set([404]));
  const { token } = await loginLink(cluster);
  expect(await redeem(token, url)).toMatchObject({ status: 429, headers: { "retry-after": expect.any(String) } });
  expect((await hop(`${url}/admin/sign-in/oidc`)).location).toBe("/admin/login?error=rate_limited");
  expect((await redeem("wrong", url, { "x-forwarded-for": "192.0.2.1" })).status).toBe(404);
  cluster.clock.advance({ seconds: 61 });
  expect((await redeem(token, url)).status).toBe(200);
});

test("a session ends after 14 days, and retention removes it but not its person", async () => {
  const ada = await signIn(cluster);
  await loginLink(cluster);
  await age(cluster, 13);
  expect(await whoIs(ada)).toEqual(ada.user);
  expect(await cluster.sql`select from login_links`).toHaveLength(0);
  await cluster.stopRole("gate");
  cluster.clock.advance({ days: 1 });
  expect((await ada.get("/apps")).status).toBe(401);
  await cluster.start("gate");
  await age(cluster, 100);
  expect(await cluster.sql`select from sessions`).toHaveLength(0);
  expect((await signIn(cluster, ada.user.email)).user).toEqual(ada.user);
});

test("a page asked for under another name for loopback moves to BASE_URL, where the cookie is", async () => {
  const path = "/admin/device?user_code=WDJB-MJHT";
  const alias = cluster.url.replace("127.0.0.1", "localhost");
  expect((await hop(alias + path)).location).toBe(cluster.url + path);
  expect((await hop(cluster.url + path)).location).toBeNull();
  // Through a tunnel, BASE_URL's port may be out of the browser's reach.
  const tunnelled = await apiWith(cluster, { BASE_URL: alias });
  expect((await hop(tunnelled + path)).location).toBeNull();
});
