import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { signIn } from "../support/sign-in.ts";

const cluster = useCluster();
const button = (page, name) => page.getByRole("button", { name, exact: true });

async function takeKey(page, mode) {
  await button(page, `Create ${mode} key`).press("Enter");
  const key = await page.getByRole("dialog").locator("code").first().textContent();
  await page.keyboard.press("Escape");
  return key;
}

describeInBrowser("a person's first steps in the dashboard", () => {
  const dashboard = useDashboard(cluster);

  test("the checklist of a new app ticks itself, and the allowance counts down", async () => {
    const page = await dashboard.open(await signIn(cluster), "/");
    await button(page, "Create app").press("Enter");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.type("<b>Concierge</b>");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "<b>Concierge</b>" }).waitFor();
    const done = (count) => page.getByText(`${count} of 4 done`).waitFor();
    await done(0);

    const agent = cluster.client(await takeKey(page, "test"));
    await done(1);
    await page.getByRole("img", { name: "QR code of the link" }).waitFor();
    const sender = (await agent.get("/v1/senders")).body.data.find(({ channel }) => channel === "telegram");
    expect(await page.getByRole("link", { name: "Open the simulator" }).getAttribute("href")).toBe(sender.address.link);
    await expectAccessible(page);

    const { person, conversation } = await cluster.join(Object.assign(agent, { joinCode: sender.join_code }));
    await done(2);
    await person.say("Hello");
    await done(3);
    const command = await page.locator("[aria-current=step] code").textContent();
    expect(command).toContain(`${cluster.url}/v1/conversations/${conversation}/messages`);
    await agent.post(`/v1/conversations/${conversation}/messages`, JSON.parse(command.match(/-d '(.*)'/)[1]));
    await done(4);
    await page.getByText("299 of 300 left").waitFor();
  });

  test("a key is shown once, and revoking it closes its stream with 4401", async () => {
    const me = await signIn(cluster);
    const { app } = (await me.post("/apps", { name: "Concierge" })).body;
    const page = await dashboard.open(me, `/apps/${app.id}/test/keys`);
    await button(page, "Live").click();
    const key = await takeKey(page, "live");
    const revoke = button(page, `Revoke fk_live_…${key.slice(-4)}`);
    await revoke.waitFor();
    expect(await page.content()).not.toContain(key);
    const stream = await cluster.client(key).stream();

    await revoke.press("Enter");
    await expectAccessible(page);
    await button(page, "Cancel").press("Enter");
    await expect.poll(() => revoke.evaluate((it) => it === document.activeElement)).toBe(true);
    expect((await cluster.client(key).get("/v1/app")).status).toBe(200);

    await page.keyboard.press("Enter");
    await button(page, "Revoke key").press("Enter");
    expect((await stream.closed).code).toBe(4401);
    await page.getByRole("cell", { name: "Revoked" }).waitFor();
  });

  test("settings are saved, and a deleted app's address then opens nothing", async () => {
    const me = await signIn(cluster);
    const { app } = (await me.post("/apps", { name: "Concierge" })).body;
    const page = await dashboard.open(me, `/apps/${app.id}/test/settings`);
    await page.getByLabel("Name", { exact: true }).fill("Porter");
    await page.getByLabel("Report edits").check();
    await expectAccessible(page);
    await button(page, "Save changes").click();
    await page.getByText("Settings saved").waitFor();
    const saved = (await me.get(`/apps/${app.id}`)).body.app;
    expect(saved).toMatchObject({ name: "Porter", settings: { ...app.settings, inbound_edits: true } });

    await button(page, "Delete app…").click();
    await button(page, "Delete app").click();
    await page.getByText("No apps yet").waitFor();
    await page.goBack();
    await page.getByText("There is no such page").waitFor();
  });

  test("a form's footer does not cover the border of its card", async () => {
    const me = await signIn(cluster);
    const { app } = (await me.post("/apps", { name: "Concierge" })).body;
    const page = await dashboard.open(me, `/apps/${app.id}/test/settings`);
    const footer = await page.locator(".form-end").boundingBox();
    const card = await page.locator(".card:has(.form-end)").boundingBox();
    expect(footer.x).toBeGreaterThan(card.x);
    expect(footer.y + footer.height).toBeLessThan(card.y + card.height);
  });

  test("with no provider, a spent link says how to get another", async () => {
    const page = await dashboard.open(undefined, "/login#token=flk_spent");
    await page.getByRole("alert").getByText("has been used").waitFor();
    await page.getByText("switchboard login-link --operator").waitFor();
  });
});
