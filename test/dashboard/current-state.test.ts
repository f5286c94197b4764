import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { hear, subscribeForTest } from "../support/deliveries.ts";
import { ownerWithApp } from "../support/owner.ts";
import { startReceiver } from "../support/receiver.ts";
import { loginLink, signIn } from "../support/sign-in.ts";
import { eventually } from "../support/spec.ts";
import { bubblesOf, button, ownedLiveChat } from "../support/staff.ts";

describeInBrowser("the dashboard shows what is so", () => {
  const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
  const dashboard = useDashboard(cluster);
  const ownedChat = () => ownedLiveChat(cluster, dashboard);

  test("the operator's sign-in link leads to the first conversation, which nobody else can open", async () => {
    const agent = await cluster.sandboxApp();
    const { person, conversation } = await cluster.join(agent);
    await hear(agent, person, "My first words");
    const page = await dashboard.open(undefined, (await loginLink(cluster, null, { operator: true })).url);
    await button(page, "Sign in").click();
    await bubblesOf(page).getByText("My first words").waitFor();

    const twins = [await cluster.operatorApp("Twin"), await cluster.operatorApp("Twin")];
    await page.getByRole("link", { name: "Your apps" }).click();
    await page.getByRole("link", { name: `Twin (…${twins[0].id.slice(-4)})` }).click();
    await page.waitForURL(`**/${twins[0].id}/test/overview`);
    const path = `/apps/${agent.created.app.id}/test/inbox/${conversation}`;
    expect((await (await signIn(cluster)).get(path)).status).toBe(404);
    await (await signIn(cluster)).post("/claim", { token: agent.created.claim_token });
    expect((await (await signIn(cluster, undefined, { operator: true })).get(path)).status).toBe(404);
  });

  test("what logs no event shows without a reload: a name, an edit, an erasure", async () => {
    const { app, open, conversation, contact } = await ownedChat();
    const { id } = await app.outcome((await app.send(conversation, "Tuesday")).body.id);
    const page = await open(`conversations/${conversation}`);
    await bubblesOf(page).getByText("Tuesday").waitFor();
    await app.patch(`/v1/messages/${id}`, { content: "Friday" });
    await app.patch("/v1/app", { name: "Renamed" });
    await bubblesOf(page).getByText("Friday").waitFor();
    await page.getByRole("option", { name: "Renamed" }).waitFor({ state: "attached" });
    await app.delete(`/v1/contacts/${contact}`);
    await page.getByText("This conversation is not here").waitFor();
    await page.getByText("No conversations yet").waitFor();
  });

  test("a page says when the service is away, and when its app is suspended", async () => {
    const { owner, open } = await ownedChat();
    const page = await open("events");
    const state = (name) => page.getByRole("heading", { name, exact: true }).waitFor();
    await page.getByText("conversation.started").last().waitFor();
    await state("Live");
    // What a proxy gives with nothing behind it. Chromium would log a broken connection as a fault of the page.
    await page.route("**/api/**", (route) => route.fulfill({ body: "Bad gateway" }));
    await state("Not live");
    await page.getByText("the service does not answer").waitFor();
    await expectAccessible(page);
    await page.unroute("**/api/**");
    await state("Live");
    await (await signIn(cluster, undefined, { operator: true })).post(`/operator/apps/${owner.id}/suspend`);
    await page.getByText("Its keys are refused until it is resumed.").waitFor();
    await state("Not live");
  });

  test("a form sends only what was changed, and its error stands beside the field", async () => {
    const { app, open } = await ownedChat();
    const hook = await subscribeForTest(app);
    const page = await open(`webhooks/${hook.endpoint.id}`);
    await button(page, "Edit").click();
    await page.getByLabel("URL").fill("ftp://example.com");
    await button(page, "Save").click();
    const problem = await page.locator(".field", { hasText: "URL" }).getByRole("alert").textContent();
    expect(problem).toMatch(/^This /);
    expect(await page.getByRole("dialog").innerText()).not.toMatch(/`|request/);
    await expectAccessible(page);

    await button(page, "Cancel").click();
    await button(page, "Edit").click();
    await page.getByLabel("message.failed").check();
    const elsewhere = { description: "Changed", merge_window_ms: 70, events: ["message.read"] };
    await app.patch(hook.path, elsewhere);
    await button(page, "Save").click();
    await page.getByText("Endpoint saved").waitFor();
    expect((await app.get(hook.path)).body).toMatchObject({ ...elsewhere, events: ["message.read", "message.failed"] });
  });

  test("a delivery shows what was posted and where, is replayed once, and says why it waits or ended", async () => {
    const { app, person, open } = await ownedChat();
    const hook = await subscribeForTest(app, undefined, { merge_window_ms: 60_000 });
    await hear(app, person, "First half");
    await hear(app, person, "Second half");
    cluster.clock.advance({ minutes: 2 });
    await hook.ended(1);
    await app.patch(hook.path, { url: (await startReceiver()).url, status: "disabled" });
    const page = await open("webhooks");
    await button(page, "Merged").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText("What was posted").click();
    await dialog.getByText("First half").waitFor();
    await dialog.getByText("Second half").first().waitFor();
    await button(dialog, "Close").click();
    await button(page, "Delivered").last().click();
    await dialog.getByRole("list", { name: "Attempts" }).getByText(hook.url).waitFor();

    await button(dialog, "Replay").dblclick({ delay: 100 });
    await dialog.getByText("Endpoint disabled").waitFor();
    await expectAccessible(page);
    await button(dialog, "Skip").and(page.locator(":not([aria-busy=true])")).click();
    await dialog.getByRole("status").getByText("Skipped").waitFor();
    expect(await hook.deliveries()).toHaveLength(3);

    await page.goto(page.url().replace(/webhooks$/, "events"));
    await button(page, "message.received").first().click();
    await button(dialog, "Replay").click();
    await dialog.getByText("takes this type of event is disabled").waitFor();
  });

  test("taking another app's bot asks first, and Reconnect refuses another bot", async () => {
    const [{ open, app, sender }, other] = [await ownedChat(), await cluster.liveApp()];
    const statusOf = async (chat) => (await chat.app.get(`/v1/senders/${chat.sender.id}`)).body.status;
    const page = await open("senders");
    const dialog = page.getByRole("dialog");
    await button(page, "Reconnect").click();
    await dialog.getByLabel("Bot token").fill((await cluster.newBot()).token);
    await button(dialog, "Connect").click();
    await dialog.getByText("belong to a different sender").waitFor();
    expect((await app.get("/v1/senders")).body.data.map(({ id }) => id)).toEqual([sender.id]);

    await button(dialog, "Cancel").click();
    await button(page, "Connect a bot").click();
    await dialog.getByLabel("Bot token").fill(other.bot.token);
    await button(dialog, "Connect").click();
    await dialog.getByText("Another app is using this sender.").waitFor();
    expect(await statusOf(other)).toBe("active");
    await expectAccessible(page);
    await button(dialog, "Take it from that app").click();
    await eventually(() => statusOf(other)).toBe("banned");
  });

  test("taking another app's line asks first", async () => {
    const [{ line }, wanting] = [await cluster.lineApp(), await cluster.operatorApp()];
    const page = await dashboard.open(await signIn(cluster, undefined, { operator: true }), "/operator/lines");
    await button(page, "Connect a line").click();
    await page.getByLabel("Relay address").fill(line.url);
    await page.getByLabel("Relay password").fill(line.password);
    await page.getByRole("dialog").getByLabel("App", { exact: true }).fill(wanting.id);
    await button(page, "Connect").click();
    await button(page, "Take it from that app").click();
    await eventually(async () => (await wanting.live.get("/v1/senders")).body.data).toHaveLength(1);
  });

  test("a throttled number can still be given a template, and a failed receipt counts once", async () => {
    const owner = await ownerWithApp(cluster);
    const { app, sender, number, person } = await cluster.numberApp({ auto_statuses: false }, owner);
    const ada = person();
    const { conversation } = await hear(app, ada, "Hello");
    const sent = await app.outcome((await app.send(conversation.id, "Hi")).body.id);
    await cluster.simulate("POST", `/numbers/${number.id}/statuses`, { id: sent.channel_message_id, status: "failed" });
    await app.nextEvent("message.failed");
    await cluster.sql`update senders set throttled_until = now() + interval '1 day' where id = ${sender.id}`;
    const page = await dashboard.open(owner.person, `${owner.path}/live/templates`);
    await button(page, "New template").waitFor();
    await page.getByRole("link", { name: "Charts" }).click();
    await page.getByText("Median reply").waitFor();
    expect((await page.locator(".tiles").innerText()).replace(/\s+/g, " ")).toContain("Sent 0 Failed sends 1");
  });

  test("a failed attempt is charted in its own minute", async () => {
    const { app, person, open } = await ownedChat();
    const hook = await subscribeForTest(app, () => 500);
    await hear(app, person, "Anyone?");
    await hook.attempted(1);
    await app.patch(hook.path, { status: "disabled" });
    const before = (await hook.deliveries())[0].attempts.length;
    cluster.clock.advance({ hours: 2 });
    await app.patch(hook.path, { status: "enabled" });
    await hook.attempted(before + 1);
    const page = await open("charts?range=1h");
    await page.getByText("Median reply").waitFor();
    expect((await page.locator(".tiles").innerText()).replace(/\s+/g, " ")).toMatch(
      /Received 0 .*Webhook failures [1-9]/,
    );
  });

  test("two claim links that were opened while signed out each offer their own app", async () => {
    const apps = [await cluster.sandboxApp({ name: "First app" }), await cluster.sandboxApp({ name: "Second app" })];
    const first = await dashboard.open(undefined, apps[0].created.claim_url);
    await first.getByRole("heading", { name: "Sign in" }).waitFor();
    const [second, signing] = [await first.context().newPage(), await first.context().newPage()];
    await second.goto(apps[1].created.claim_url);
    await signing.goto((await loginLink(cluster)).url);
    await button(signing, "Sign in").click();
    await first.getByText("First app").waitFor();
    await second.getByText("Second app").waitFor();
  });

  test("the documentation is searched, and leads back to the dashboard", async () => {
    const page = await dashboard.open(undefined, `${cluster.url}/docs`);
    await page.getByRole("searchbox").fill("<b class=planted> OPTING out");
    await page.keyboard.press("Enter");
    await page.getByText("No page has all of these words.").waitFor();
    expect(await page.locator(".planted").count()).toBe(0);
    await page.getByRole("searchbox").fill("opting out");
    await page.keyboard.press("Enter");
    await page.locator(".results").waitFor();
    await expectAccessible(page);
    await page.locator(".results a").first().click();
    await page.waitForURL("**/docs/sending#opting-out");
    await page.getByRole("banner").getByRole("link", { name: "Dashboard" }).click();
    await page.getByRole("heading", { name: "Sign in" }).waitFor();
  });
});
