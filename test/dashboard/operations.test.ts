import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { crowd } from "../support/crowd.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { newEmail, signIn } from "../support/sign-in.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

describeInBrowser("the dashboard's senders, templates, charts and operator pages", () => {
  const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
  const dashboard = useDashboard(cluster);

  const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
  const see = (within, text) =>
    within
      .getByText(text, { exact: typeof text === "string" })
      .first()
      .waitFor();
  const go = (page, name) => page.getByRole("link", { name, exact: true }).first().click();
  const tile = (page, label) => page.locator(".tiles > div", { hasText: label }).locator(".tile-value");

  async function owner(options = {}) {
    const me = await signIn(cluster, newEmail(), options);
    const { app } = (await me.post("/apps", { name: "Shop" })).body;
    return { me, app, senders: async () => (await me.get(`/apps/${app.id}/live/v1/senders`)).body.data };
  }

  test("a bot is connected after a refused token, flagged while the page is open, restored and disconnected", async () => {
    const { me, app, senders } = await owner();
    const bot = await cluster.newBot();
    const page = await dashboard.open(me, `/apps/${app.id}/test/senders`);
    const dialog = page.getByRole("dialog");
    async function enter(token) {
      await page.getByLabel("Bot token").fill(token);
      await page.keyboard.press("Enter");
    }
    await see(page, `join ${app.sandbox_join_code}`);
    await go(page, "connect it in live mode");
    await see(page, "No senders yet");

    await press(page, "Connect a bot");
    await see(dialog, /Telegram is simulated here/);
    const source = await dialog.getByRole("link").getAttribute("href");
    expect(source).toBe((await me.get("/session")).body.simulator_url);
    await enter(`${bot.token}x`);
    await see(dialog, /^This was refused by Telegram\./);
    await expectAccessible(page);
    await enter(` ${bot.token} `);
    await see(page, `Telegram · @${bot.username}`);
    const [{ id }] = await senders();

    const { token } = await cluster.simulate("POST", `/bots/${bot.username}/revoke`);
    await see(page, "The channel no longer accepts its token.");
    await expectAccessible(page);
    await press(page, "Reconnect");
    await enter(token);
    await see(page, "Active");
    expect(await senders()).toMatchObject([{ id, status: "active" }]);

    await page.getByText("Invited only", { exact: true }).click();
    await see(page, /Only people who opened an invite/);
    expect(await senders()).toMatchObject([{ access: "invited" }]);

    await press(page, "Disconnect");
    await press(dialog, "Disconnect");
    await see(page, "It was disconnected.");
    expect(await senders()).toMatchObject([{ id, status: "banned" }]);
  });

  test("a number is connected, and its template is previewed, submitted and rejected", async () => {
    const { me, app } = await owner();
    const number = await cluster.simulate("POST", "/numbers", {});
    const page = await dashboard.open(me, `/apps/${app.id}/live/senders`);
    const dialog = page.getByRole("dialog");
    await press(page, "Connect a number");
    await page.getByLabel("Phone number ID").fill(number.phone_number_id);
    await page.getByLabel("Business account ID").fill(number.business_account_id);
    await page.getByLabel("Access token").fill(number.access_token);
    await page.getByLabel("App secret").fill(number.app_secret);
    await press(dialog, "Connect");
    await see(dialog, "Give Meta the webhook");
    // Meta's handshake passes only with the right two values.
    const [url, verify_token] = await dialog.locator(".copy-field code").allTextContents();
    await cluster.simulate("POST", `/numbers/${number.id}/webhook`, { url, verify_token });
    await press(dialog, "Done");

    await go(page, "Templates");
    await press(page, "New template");
    await dialog.getByLabel("Name").fill("Order ready");
    await dialog.getByLabel("Body").fill(`Your order {{1}} is ready. ${MARKUP}`);
    await dialog.getByLabel("Example for {{1}}").fill("A17");
    await press(dialog, "Add a button");
    await dialog.getByLabel("Label").fill("Thanks");
    await see(dialog.getByRole("figure"), `Your order A17 is ready. ${MARKUP}`);
    await expectAccessible(page);
    await press(dialog, "Submit for review");
    await see(page, "In review");
    const { body } = await me.get(`/apps/${app.id}/live/v1/templates`);
    expect(body.data).toMatchObject([
      { name: "order_ready", components: [{ type: "body" }, { buttons: [{ text: "Thanks" }] }] },
    ]);

    await cluster.simulate("POST", `/numbers/${number.id}/templates/order_ready`, {
      event: "REJECTED",
      reason: "INVALID_FORMAT",
    });
    await see(page.getByRole("row", { name: /order_ready.*Rejected/ }), "Invalid format");
  });

  test("charts show an app's counts as totals, by keyboard and as a table", async () => {
    const { me, app } = await owner();
    await crowd(cluster, app.id, 40, { days: 5 });
    const page = await dashboard.open(me, `/apps/${app.id}/test/charts`);
    await press(page, "7 days");
    await see(tile(page, "Received"), "40");
    await see(tile(page, "Sent"), "36");
    await see(tile(page, "Failed sends"), "2");

    const { buckets } = (await me.get(`/apps/${app.id}/test/stats?range=7d`)).body;
    const traffic = page.getByRole("slider", { name: "Traffic" });
    expect(await traffic.locator(".series-first rect").count()).toBe(buckets.filter((it) => it.received).length);
    await traffic.press("End");
    await traffic.press("ArrowLeft");
    const { received, sent } = buckets.at(-2);
    await expect.poll(() => traffic.getAttribute("aria-valuetext")).toContain(`Received ${received}, Sent ${sent}`);
    await expectAccessible(page);

    await press(page, "Table");
    await page.getByRole("table").waitFor();
    const cells = await page.locator("tbody td:nth-child(2)").allTextContents();
    expect(cells.reduce((sum, cell) => sum + Number(cell), 0)).toBe(40);
  });

  test("an operator suspends and resumes an app, gives it a line, and sees that a role is missing", async () => {
    const { me } = await owner({ operator: true });
    const name = `Noisy ${MARKUP}`;
    const noisy = await cluster.operatorApp(name);
    const page = await dashboard.open(me, "/operator/apps");
    const dialog = page.getByRole("dialog");
    await see(page.getByRole("table"), "Shop");
    await page.getByLabel("Search apps").fill("noisy");
    await expect.poll(() => page.locator("tbody tr").count()).toBe(1);
    await press(page, `Suspend ${name}`);
    await press(dialog, "Suspend");
    await see(page, "Suspended");
    expect((await noisy.live.get("/v1/senders")).status).toBe(403);
    await expectAccessible(page);
    await press(page, `Resume ${name}`);
    await see(page, "Active");

    const line = await cluster.simulate("POST", "/lines", {});
    const senders = async () => (await noisy.live.get("/v1/senders")).body.data;
    await go(page, "Lines");
    await press(page, "Connect a line");
    await dialog.getByLabel("Relay address").fill(line.url);
    await dialog.getByLabel("Relay password").fill(line.password);
    await dialog.getByLabel("App", { exact: true }).fill(name);
    await see(dialog, `The line goes to ${name}.`);
    await dialog.getByLabel("Let it start conversations").check();
    await press(dialog, "Connect");
    await see(page, "Replies, and starts conversations");
    expect(await senders()).toMatchObject([{ channel: "imessage", status: "active", can_start: true }]);
    await press(page, "Disconnect");
    await press(dialog, "Disconnect");
    await see(page, "It was disconnected.");
    expect(await senders()).toMatchObject([{ status: "banned" }]);

    await cluster.stopRole("dispatcher");
    await go(page, "Workers");
    await see(page, /No dispatcher is running/);
    await see(tile(page, "Gates"), "1");
    await expectAccessible(page);
  });
});
