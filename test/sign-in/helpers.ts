import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { OAuth2Server } from "oauth2-mock-server";
import { afterAll, onTestFinished } from "vitest";
import { bodyOf } from "../support/body.ts";
import { freePort } from "../support/processes.ts";
import { adminClient } from "../support/sign-in.ts";

/** An OpenID Connect provider, whose next person is `claims` in the token and `userinfo` at that endpoint. */
export async function useOidc() {
  const server = new OAuth2Server();
  await server.issuer.keys.generate("RS256");
  await server.start(0, "127.0.0.1");
  afterAll(() => server.stop());
  server.issuer.url = `http://127.0.0.1:${server.address().port}`;
  const env = { OIDC_ISSUER: server.issuer.url, OIDC_CLIENT_ID: "switchboard", OIDC_CLIENT_SECRET: "oidc-secret" };
  const oidc = { server, env, claims: {}, userinfo: {}, grant: undefined };
  server.service.on("beforeTokenSigning", (token, request) => {
    Object.assign(token.payload, oidc.claims);
    oidc.grant = request.body;
  });
  server.service.on("beforeUserinfo", (answer) => {
    answer.body = { ...oidc.claims, ...oidc.userinfo };
  });
  return oidc;
}

/** The four GitHub routes that sign-in uses. Its next person is `account` with `emails`. */
export async function useGitHub() {
  const github = { account: {}, emails: [] };
  const codes = new Map();
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://127.0.0.1");
    const json = (body, status = 200) => response.writeHead(status).end(JSON.stringify(body));
    if (pathname === "/login/oauth/authorize") {
      const code = randomUUID();
      codes.set(code, query);
      const location = `${query.get("redirect_uri")}?code=${code}&state=${query.get("state")}`;
      return response.writeHead(302, { location }).end();
    }
    if (pathname === "/login/oauth/access_token") {
      const form = new URLSearchParams(String(await bodyOf(request)));
      const asked = codes.get(form.get("code"));
      codes.delete(form.get("code"));
      const challenge = createHash("sha256")
        .update(`${form.get("code_verifier")}`)
        .digest("base64url");
      if (form.get("client_secret") !== "github-secret") return json({ error: "incorrect_client_credentials" });
      if (asked?.get("code_challenge") !== challenge) return json({ error: "bad_verification_code" });
      if (asked.get("redirect_uri") !== form.get("redirect_uri")) return json({ error: "redirect_uri_mismatch" });
      return json({ access_token: `gho_${asked.get("scope")}`, token_type: "bearer" });
    }
    if (request.headers.authorization !== "Bearer gho_user:email") return json({ message: "Bad credentials" }, 401);
    return json(pathname === "/api/v3/user" ? github.account : github.emails);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterAll(() => void server.close());
  const root = `http://127.0.0.1:${server.address().port}`;
  const client = { GITHUB_CLIENT_ID: "switchboard", GITHUB_CLIENT_SECRET: "github-secret" };
  return Object.assign(github, { env: { ...client, GITHUB_WEB_ROOT: root, GITHUB_API_ROOT: `${root}/api/v3` } });
}

/** The address of one more api, with other settings, for this test. */
export async function apiWith(cluster, env) {
  const PORT = String(await freePort());
  const api = await cluster.start("api", { ...env, PORT });
  onTestFinished(() => api.stop());
  return `http://127.0.0.1:${PORT}`;
}

export async function hop(url, cookie = "") {
  const response = await fetch(url, { redirect: "manual", headers: { cookie } });
  await response.arrayBuffer();
  return { location: response.headers.get("location"), cookies: response.headers.getSetCookie() };
}

/** Goes to a provider, and stops before its answer is delivered. */
export async function leave(url, provider, next = undefined) {
  const start = await hop(`${url}/admin/sign-in/${provider}?${new URLSearchParams(next && { next })}`);
  const callback = (await hop(start.location)).location;
  return { asked: new URL(start.location).searchParams, callback, cookie: start.cookies[0].split(";")[0] };
}

/** Delivers the answer: where the browser lands, any error, and who is signed in. */
export async function comeBack({ callback, cookie }) {
  const { location, cookies } = await hop(callback, cookie);
  const session = cookies.find((it) => it.startsWith("switchboard_session="))?.split(";")[0];
  const client = adminClient(new URL(callback).origin, { cookie: session });
  const error = new URL(location, callback).searchParams.get("error") ?? undefined;
  return { location, error, client, user: (await client.get("/session")).body.user };
}
