import { expect, test } from "vitest";
import { useOidc } from "../sign-in/helpers.ts";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { loginLink, newEmail, signIn } from "../support/sign-in.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const oidc = await useOidc();
const cluster = useCluster({ env: { ...oidc.env, OIDC_NAME: "Acme", SIGNUP: "open" } });

const button = (page, name) => page.getByRole("button", { name, exact: true });
const heading = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();
const statusOfKey = async (key) => (await cluster.client(key).get("/v1/app")).status;
const startDevice = async (body) => (await cluster.client().post("/v1/device/authorizations", body)).body;
const pollDevice = async ({ device_code }) => (await cluster.client().post("/v1/device/token", { device_code })).body;

describeInBrowser("getting into the dashboard", () => {
  const dashboard = useDashboard(cluster);

  test("a login link, opened in another tab, returns to the device page that asked for it", async () => {
    const agent = await cluster.sandboxApp({ name: MARKUP });
    const device = await startDevice({ claim_token: agent.created.claim_token });
    const first = await dashboard.open(undefined, device.verification_uri_complete);
    await first.getByText("Sign in to review your agent's request.").waitFor();
    await expectAccessible(first);

    const email = newEmail();
    const page = await first.context().newPage();
    await page.goto((await loginLink(cluster, email)).url);
    await page.getByText(email).waitFor();
    expect(page.url()).toBe(`${cluster.url}/admin/login`);
    await button(page, "Sign in").click();
    await page.getByText(device.user_code).waitFor();
    await page.getByText(MARKUP).waitFor();
    await expectAccessible(page);

    await button(page, "Approve").click();
    await heading(page, "Request approved");
    const outcome = await pollDevice(device);
    expect(outcome).toMatchObject({ status: "approved", claimed: true, user: { email } });
    expect([await statusOfKey(outcome.key), await statusOfKey(agent.created.key)]).toEqual([200, 401]);
  });

  test("a provider's sign-in returns to the claim page, whose token is in no address or referrer", async () => {
    const { created } = await cluster.sandboxApp({ name: "Concierge" });
    oidc.claims = { sub: "ada", name: "Ada", email: newEmail(), email_verified: true };
    const page = await dashboard.open(undefined, "/login?error=denied");
    await page.getByRole("alert").getByText("cancelled at the provider").waitFor();
    const seen = [];
    page.on("request", (request) => seen.push(request.url(), request.headers().referer ?? ""));
    await page.goto(created.claim_url);
    await page.getByRole("link", { name: "Continue with Acme" }).click();
    await page.getByLabel("Keep the agent's key working").check();
    expect(page.url()).toMatch(/\/admin\/claim\?ref=\d+$/);
    await expectAccessible(page);

    await button(page, "Claim app").click();
    await heading(page, "Concierge");
    expect(seen.filter((it) => it.includes(created.claim_token))).toEqual([created.claim_url]);
    expect(await page.evaluate("JSON.stringify(localStorage)")).not.toContain(created.claim_token);
    expect((await cluster.client(created.key).get("/v1/app")).body.allowance.tier).toBe("signed_in");

    await button(page, "Sign out").click();
    await heading(page, "Sign in");
    expect((await page.request.get(`${cluster.url}/admin/api/apps`)).status()).toBe(401);
  });

  test("claiming without the tick revokes the agent's key, and uses up the link", async () => {
    const { created } = await cluster.sandboxApp({ name: "Concierge" });
    const page = await dashboard.open(await signIn(cluster), created.claim_url);
    await button(page, "Claim app").click();
    await heading(page, "Concierge");
    expect(await statusOfKey(created.key)).toBe(401);

    await page.goto(created.claim_url);
    await page.getByRole("alert").waitFor();
    expect(await button(page, "Claim app").count()).toBe(0);
  });

  test("both ways of claiming warn of a contact that the allowance has no room for", async () => {
    const [me, full, agent] = [await signIn(cluster), await cluster.sandboxApp(), await cluster.sandboxApp()];
    for (const app of [full, full, full, agent]) await cluster.join(app);
    await me.post("/claim", { token: full.created.claim_token });
    const device = await startDevice({ claim_token: agent.created.claim_token });
    for (const url of [agent.created.claim_url, device.verification_uri_complete]) {
      const page = await dashboard.open(me, url);
      await page.getByText("1 of this app's contacts would be outside your allowance").waitFor();
      await expectAccessible(page);
    }
  });

  test("a code is typed, corrected and denied by keyboard, and one left too long expires", async () => {
    const [device, late] = [await startDevice({}), await startDevice({})];
    const page = await dashboard.open(await signIn(cluster), "/device");
    await page.getByLabel("Code").fill("BBBB-BBBB");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").waitFor();
    await page.getByLabel("Code").fill(device.user_code.toLowerCase().replace("-", " "));
    await page.keyboard.press("Enter");
    await page.getByLabel("Give it a key for").focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await heading(page, "Request denied");
    expect((await pollDevice(device)).status).toBe("denied");

    await page.goto(late.verification_uri_complete);
    await heading(page, "Approve this agent?");
    cluster.clock.advance({ seconds: late.expires_in + 1 });
    await button(page, "Approve").click();
    await heading(page, "This code has expired");
  });

  test("no page may be framed or run a script from elsewhere, and an unknown API path is not a page", async () => {
    for (const path of ["", "/claim?token=x", "/apps/app_1/test/keys", "/assets/main.js"]) {
      const { status, headers } = await fetch(`${cluster.url}/admin${path}`, { method: "HEAD" });
      expect([status, headers.get("x-frame-options")]).toEqual([200, "DENY"]);
      const policy = headers.get("content-security-policy");
      expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
      expect(policy).not.toMatch(/unsafe|\*|https?:/);
    }
    for (const path of ["/api/nothing", "/assets/nothing.js"]) {
      expect((await (await fetch(`${cluster.url}/admin${path}`)).json()).error.type).toBe("not_found");
    }
  });

  test("the README's screenshot shows at /docs", async () => {
    const [, path] = (await (await fetch(`${cluster.url}/docs`)).text()).match(/<img src="([^"]+\.png)"/);
    const picture = await fetch(cluster.url + path);
    expect(picture.headers.get("content-type")).toBe("image/png");
    expect(Buffer.from(await picture.arrayBuffer()).toString("latin1", 1, 4)).toBe("PNG");
  });
});
