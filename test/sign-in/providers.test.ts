import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { freePort } from "../support/processes.ts";
import { adminClient, newEmail, signIn } from "../support/sign-in.ts";
import { apiWith, comeBack, hop, leave, useGitHub, useOidc } from "./helpers.ts";

const oidc = await useOidc();
const github = await useGitHub();
const ADMIN_EMAILS = "Root@elsewhere.test";
const cluster = useCluster({
  roles: ["api"],
  env: { ...oidc.env, ...github.env, SIGNUP: "@Example.com", ADMIN_EMAILS },
});

function nextPerson(claims = {}, userinfo = {}) {
  oidc.claims = { sub: randomUUID(), email: newEmail(), email_verified: true, ...claims };
  oidc.userinfo = userinfo;
}

async function viaOidc(claims = {}, { url = cluster.url, next = undefined, userinfo = {} } = {}) {
  nextPerson(claims, userinfo);
  return comeBack(await leave(url, "oidc", next));
}

const appsOf = async ({ client }) => (await client.get("/apps")).body.data.map(({ app }) => app.id);

beforeEach(() => cluster.emptyRedis());

describe("OpenID Connect", () => {
  test("signs in with PKCE, state and nonce, and returns to the page", async () => {
    nextPerson({ name: "Ada\u0000 L", email: "Ada@Example.com" });
    const trip = await leave(cluster.url, "oidc", "/admin/device?user_code=ABCD-EFGH");
    expect(trip.asked.get("code_challenge_method")).toBe("S256");
    const { location, user } = await comeBack(trip);
    expect(oidc.grant).toMatchObject({ code_verifier: expect.any(String), client_secret: "oidc-secret" });
    expect(location).toBe("/admin/device?user_code=ABCD-EFGH");
    expect(user).toMatchObject({ email: "ada@example.com", provider: "oidc", is_operator: false });
    expect(user.name).toMatch(/^Ada.? L$/);
    expect((await viaOidc({ sub: oidc.claims.sub, email: "renamed@example.com" })).user.id).toBe(user.id);
  });

  test("an answer counts only in the browser that asked, in time, and once", async () => {
    nextPerson();
    const [mine, theirs] = [await leave(cluster.url, "oidc"), await leave(cluster.url, "oidc")];
    for (const cookie of ["", theirs.cookie, `${mine.cookie.slice(0, -4)}AAAA`]) {
      expect(await comeBack({ ...mine, cookie })).toMatchObject({ error: "expired", user: undefined });
    }
    expect((await comeBack(mine)).user).toBeDefined();
    expect(await comeBack(mine)).toMatchObject({ error: "provider_error", user: undefined });
    cluster.clock.advance({ minutes: 16 });
    expect(await comeBack(theirs)).toMatchObject({ error: "expired", user: undefined });
  });

  test.each([{ nonce: "another" }, { aud: "another" }, { iss: "another" }, { exp: 1 }])(
    "refuses a token with %o",
    async (claims) => {
      expect(await viaOidc(claims)).toMatchObject({ error: "provider_error", user: undefined });
    },
  );

  test("someone who declines can try again for the same page", async () => {
    const trip = await leave(cluster.url, "oidc", "/admin/apps");
    const callback = trip.callback.replace(/code=[^&]+/, "error=access_denied");
    expect((await comeBack({ ...trip, callback })).location).toBe("/admin/login?error=denied&next=%2Fadmin%2Fapps");
  });

  test("takes the address from userinfo, but never one source's verdict for another's address", async () => {
    const userinfo = { email: newEmail(), email_verified: "true" };
    for (const email of [undefined, "root@elsewhere.test"]) {
      const { user } = await viaOidc({ email, email_verified: undefined }, { userinfo });
      expect(user).toMatchObject({ email: userinfo.email, is_operator: false });
      userinfo.email = newEmail();
    }
  });

  test.each([true, "true", "1"])("takes Microsoft Entra's xms_edov of %o as verified", async (xms_edov) => {
    const email = newEmail();
    // Entra's userinfo has the address, but no verdict.
    const { user } = await viaOidc({ email, email_verified: undefined, xms_edov }, { userinfo: { email } });
    expect(user.email).toBe(email);
  });

  test("an issuer that gives another name is refused, and asked again later", async () => {
    const { issuer } = oidc.server;
    const url = await apiWith(cluster, {});
    const root = issuer.url;
    onTestFinished(() => void Object.assign(issuer, { url: root }));
    issuer.url = `${root}/another`;
    expect((await hop(`${url}/admin/sign-in/oidc`)).location).toBe("/admin/login?error=provider_error");
    issuer.url = root;
    expect((await viaOidc({}, { url })).user).toBeDefined();
  });

  test.each([
    "https://other.invalid/admin/",
    "//other.invalid/admin/apps",
    "/\\other.invalid/admin/apps",
    "/\t/other.invalid/admin/apps",
    "/admin/../v1/app",
    "/admin/..%2fv1/app",
    "/administrator",
    "/admin/api/session",
    "/admin/sign-in/oidc",
    `/admin/${"a".repeat(5000)}`,
  ])("`next` number %# is no page of ours", async (next) => {
    expect((await viaOidc({}, { next })).location).toBe("/admin/");
  });

  test("an issuer may end in a slash, and take its secret by Basic only", async () => {
    const document = await (await fetch(`${oidc.env.OIDC_ISSUER}/.well-known/openid-configuration`)).json();
    const server = createServer((_, response) => {
      const body = { ...document, issuer, token_endpoint_auth_methods_supported: ["client_secret_basic"] };
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const issuer = `http://127.0.0.1:${server.address().port}/realm/`;
    const url = await apiWith(cluster, { OIDC_ISSUER: issuer });
    expect((await viaOidc({ iss: issuer }, { url })).user).toBeDefined();
    expect(oidc.grant.client_secret).toBeUndefined();
  });

  test("works under a BASE_URL with a path", async () => {
    const base = `http://127.0.0.1:${await freePort()}/board`;
    const url = await apiWith(cluster, { BASE_URL: base });
    for (const next of ["/admin/apps", "/board/admin/apps"]) {
      nextPerson();
      const trip = await leave(url, "oidc", next);
      expect(trip.asked.get("redirect_uri")).toBe(`${base}/admin/sign-in/oidc/callback`);
      expect((await comeBack({ ...trip, callback: trip.callback.replace(base, url) })).location).toBe(
        "/board/admin/apps",
      );
    }
  });

  test("under another name for loopback, it begins at BASE_URL", async () => {
    const url = await apiWith(cluster, { BASE_URL: cluster.url.replace("127.0.0.1", "localhost") });
    const { location, cookies } = await hop(`${url}/admin/sign-in/oidc?next=/admin/apps`);
    expect(location).toMatch(/^http:\/\/localhost:\d+\/admin\/sign-in\/oidc\?next=%2Fadmin%2Fapps/);
    expect(cookies).toEqual([]);
  });
});

describe("who gets in", () => {
  test.each([
    [{ email: "a@other.test" }, "signup_closed"],
    [{ email: "a@sub.example.com" }, "signup_closed"],
    [{ email: "a@notexample.com" }, "signup_closed"],
    [{ email: "a@example.com@other.test" }, "email_unverified"],
    [{ email_verified: false }, "email_unverified"],
    [{ email_verified: "false" }, "email_unverified"],
    [{ email_verified: undefined }, "email_unverified"],
    [{ email_verified: undefined, xms_edov: false }, "email_unverified"],
    [{ email_verified: undefined, xms_edov: "0" }, "email_unverified"],
    [{ email_verified: false, xms_edov: true }, "email_unverified"],
    [{ email: "root@elsewhere.test", email_verified: false }, "email_unverified"],
  ])("with mail domains, %o is refused", async (claims, error) => {
    expect(await viaOidc(claims)).toMatchObject({ error, user: undefined });
  });

  test("when closed, only those whom the operator has named", async () => {
    const url = await apiWith(cluster, { SIGNUP: "", ADMIN_EMAILS: "boss@example.com" });
    expect((await viaOidc({}, { url })).error).toBe("signup_closed");
    expect((await viaOidc({ email: "boss@example.com" }, { url })).user.is_operator).toBe(true);
    const { user } = await signIn(cluster);
    expect((await viaOidc({ email: user.email }, { url })).user.id).toBe(user.id);
    const app = await cluster.operatorApp("Owned", "owner@example.com");
    expect(await appsOf(await viaOidc({ email: "Owner@example.com" }, { url }))).toEqual([app.id]);
  });

  test("when open, an unverified address is a person of its own", async () => {
    const url = await apiWith(cluster, { SIGNUP: "open" });
    const app = await cluster.operatorApp("Owned", "root@elsewhere.test");
    const claims = { sub: "root", email: "root@elsewhere.test" };
    const real = await viaOidc(claims, { url });
    expect([real.user.is_operator, await appsOf(real)]).toEqual([true, [app.id]]);

    const unverified = await viaOidc({ ...claims, email_verified: false }, { url });
    expect([unverified.user.is_operator, unverified.user.email, await appsOf(unverified)]).toEqual([
      false,
      undefined,
      [],
    ]);
    expect((await viaOidc({ ...claims, email_verified: false }, { url })).user.id).toBe(unverified.user.id);
    expect((await viaOidc({ ...claims, email_verified: false })).error).toBe("email_unverified");
  });

  test("an address that only looks like another, or has a new holder, inherits nothing", async () => {
    const { user } = await viaOidc({ email: "kim@example.com" });
    expect((await viaOidc({ email: "\u212Aim@example.com" })).user.id).not.toBe(user.id);
    expect(await viaOidc({ email: "kim@example.com" })).toMatchObject({ error: "email_taken", user: undefined });
  });

  test("first sign-ins at once make one person", async () => {
    nextPerson();
    const trips = await Promise.all(Array.from({ length: 5 }, () => leave(cluster.url, "oidc")));
    const ids = (await Promise.all(trips.map(comeBack))).map(({ user }) => user.id);
    expect(new Set(ids).size).toBe(1);
  });
});

describe("GitHub", () => {
  async function viaGitHub(id, emails, url = cluster.url) {
    Object.assign(github, { account: { id, login: "octo", name: null }, emails });
    return comeBack(await leave(url, "github"));
  }

  test("the verified primary address is the person", async () => {
    const { user } = await viaOidc();
    const emails = [
      { email: "root@elsewhere.test", primary: false, verified: true },
      { email: user.email, primary: true, verified: true },
    ];
    expect((await viaGitHub(1, emails)).user).toEqual({ ...user, name: "octo", provider: "github" });
  });

  test("no other address stands in for an unverified primary one", async () => {
    const emails = [
      { email: newEmail(), primary: false, verified: true },
      { email: newEmail(), primary: true, verified: false },
    ];
    expect(await viaGitHub(2, emails)).toMatchObject({ error: "email_unverified", user: undefined });
  });

  test("a refusal with status 200 is a refusal", async () => {
    const url = await apiWith(cluster, { GITHUB_CLIENT_SECRET: "wrong" });
    const emails = [{ email: newEmail(), primary: true, verified: true }];
    expect(await viaGitHub(3, emails, url)).toMatchObject({ error: "provider_error", user: undefined });
  });
});

test("only providers that are set up are offered", async () => {
  const url = await apiWith(cluster, { GITHUB_CLIENT_SECRET: "", OIDC_NAME: "Acme" });
  expect((await adminClient(url).get("/session")).body.providers).toEqual([{ id: "oidc", name: "Acme" }]);
  expect((await hop(`${url}/admin/sign-in/github`)).location).toBe("/admin/login?error=unknown_provider");
});
