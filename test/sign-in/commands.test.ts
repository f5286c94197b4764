import { parseSettings } from "@switchboard/channels/settings";
import { afterEach, expect, test } from "vitest";
import { awkwardFolder, refusal, sharedServers, startUp } from "../cli/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { adminClient, loginLink, signIn } from "../support/sign-in.ts";
import { useOidc } from "./helpers.ts";

const oidc = await useOidc();
const cluster = useCluster({ roles: ["api"] });
afterEach(stopProcesses);

const run = async (args, env = {}) => (await spawnSwitchboard(args, { env: { ...cluster.env, ...env } }).exited).stdout;

async function open(link) {
  const [url, token] = link.trim().split("/admin/login#token=");
  const { status, body, headers } = await adminClient(url).post("/session/link", { token });
  return { status, user: body.user, ...adminClient(url, { cookie: headers["set-cookie"]?.split(";")[0] }) };
}

test("`login-link` makes the person though SIGNUP is closed, and gives and takes an operator's rights", async () => {
  const link = JSON.parse(await run(["login-link", "Ada <Ada@Example.com>", "--json"]));
  expect(link).toMatchObject({ email: "ada@example.com", operator: false });
  const ada = await open(link.url);
  expect(ada.user).toMatchObject({ email: "ada@example.com", is_operator: false });
  const promoted = await open(await run(["login-link", "ada@example.com", "--operator"]));
  expect(promoted.user).toEqual({ ...ada.user, is_operator: true });
  await run(["login-link", "ada@example.com", "--no-operator"]);
  expect((await promoted.get("/session")).body.user).toEqual(ada.user);
  for (const args of [[], ["ada"]]) {
    expect(await refusal(["login-link", ...args], { env: cluster.env })).toMatch(/email address/);
  }
});

test("`up` prints an operator's link until somebody has signed in", async () => {
  const [cwd, env] = [await awkwardFolder(), await sharedServers()];
  const first = await startUp(cwd, env);
  const [link] = await first.waitFor(/\S+#token=\S+/);
  const { user } = await open(link);
  expect(user.is_operator).toBe(true);
  await first.stop();

  const second = await startUp(cwd, env);
  await second.waitFor(/Get a key/);
  expect(second.output()).toContain(`Dashboard  ${second.base}/admin`);
  expect(second.output()).not.toContain("#token=");
  const again = spawnSwitchboard(["login-link", "--operator"], { cwd, env: { ...env, BASE_URL: second.base } });
  expect((await open((await again.exited).stdout)).user).toEqual(user);
  await second.stop();
});

test("`doctor` checks the providers", async () => {
  async function findings(env) {
    const { findings } = JSON.parse(await run(["doctor", "--json"], env));
    return findings.filter(({ check }) => check === "sign-in").map((it) => `${it.status}: ${it.message} ${it.fix}`);
  }
  expect(await findings({ ...oidc.env, GITHUB_CLIENT_ID: "id" })).toEqual([
    expect.stringMatching(/^failure: .*GitHub.*Set GITHUB_CLIENT_SECRET/),
    expect.stringMatching(/^ok: .*\/admin\/sign-in\/oidc\/callback/),
  ]);
  expect(await findings({ ...oidc.env, OIDC_ISSUER: `${oidc.env.OIDC_ISSUER}/wrong` })).toEqual([
    expect.stringMatching(/^failure: OIDC_ISSUER/),
  ]);
  expect(await findings({ SIGNUP: "open" })).toEqual([expect.stringMatching(/^warning: SIGNUP/)]);
});

test.each([
  ["OIDC_ISSUER", "http://id.example.com"],
  ["OIDC_ISSUER", "http://127.0.0.1.example.com"],
  ["OIDC_ISSUER", "id.example.com"],
  ["GITHUB_API_ROOT", "http://github.example.com"],
  ["SIGNUP", "true"],
  ["SIGNUP", "open,example.com"],
  ["SIGNUP", "ada@example.com"],
  ["ADMIN_EMAILS", "example.com"],
])("%s=%s is refused", (name, value) => {
  expect(() => parseSettings({ [name]: value })).toThrow(`${name} is not valid`);
});

test("`restored` ends the backup's sessions and links, unless it was a move", async () => {
  const ada = await signIn(cluster);
  const { url } = await loginLink(cluster);
  async function restore(flag) {
    await cluster.stopRole();
    expect(await run(["restored", flag])).toContain("The roles may start");
    await cluster.start("api");
    return (await ada.get("/session")).body.user;
  }
  expect(await restore("--moved")).toEqual(ada.user);
  expect(await restore("--copy")).toBeUndefined();
  expect((await open(url)).status).toBe(404);
});
