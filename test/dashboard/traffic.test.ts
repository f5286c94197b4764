import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { crowd } from "../support/crowd.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { hear, subscribeForTest } from "../support/deliveries.ts";
import { png } from "../support/files.ts";
import { createPerson } from "../support/person.ts";
import { startReceiver } from "../support/receiver.ts";
import { signIn } from "../support/sign-in.ts";

const MARKUP = "<img src=x onerror=alert(1) class=planted>";

describeInBrowser("the dashboard's traffic pages", () => {
  const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
  const dashboard = useDashboard(cluster);

  /** A signed-in person's app, which someone has joined. */
  async function ownedChat() {
    const me = await signIn(cluster);
    const { app } = (await me.post("/apps", { name: "Shop" })).body;
    const { key } = (await me.post(`/apps/${app.id}/test/keys`, {})).body;
    const client = Object.assign(cluster.client(key), { joinCode: app.sandbox_join_code });
    const open = (page, options = {}) => dashboard.open(me, `/apps/${app.id}/test/${page}`, options);
    return { app, client, open, ...(await cluster.join(client)) };
  }
  const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

  test("a chat says why its person is waiting, until they are answered", async () => {
    const { open, client, person, conversation } = await ownedChat();
    await subscribeForTest(client, () => 503);
    const page = await open(`conversations/${conversation}`);
    const details = page.getByRole("complementary", { name: "Details" });
    await details.getByText("Nothing to answer").waitFor();
    await person.say("Anyone?");
    const note = page.locator(".trace-note");
    await note.getByText("Webhook failing").waitFor();
    await details.getByText("For developers").click();
    await details
      .getByText(/HTTP 503/)
      .first()
      .waitFor();
    await client.send(conversation, "Here");
    await details.getByText("Answered", { exact: true }).waitFor();
    expect(await note.count()).toBe(0);
  });

  test("a scheduled message shows as such, with its time", async () => {
    const { open, client, conversation } = await ownedChat();
    const send_at = new Date(cluster.clock.now() + 3_600_000).toISOString();
    await client.send(conversation, "See you soon", { send_at });
    const page = await open(`conversations/${conversation}`);
    const bubble = page.getByRole("log").getByRole("listitem").filter({ hasText: "Scheduled" });
    await bubble.locator(`.chat-remark time[datetime="${send_at}"]`).waitFor();
  });

  test("a chat is live both ways, and markup in a message, name or filename stays text", async () => {
    const { open, person, conversation } = await ownedChat();
    const page = await open(`conversations/${conversation}`);
    const chat = page.getByRole("log");
    await chat.waitFor();

    await person.say(`Hello ${MARKUP}`, { name: `Eve ${MARKUP}` });
    await person.act({ document: { data: png().toString("base64"), filename: `${MARKUP}.png` } });
    await chat.getByText(`Hello ${MARKUP}`).waitFor();
    await page.getByRole("heading", { name: `Eve ${MARKUP}` }).waitFor();
    await chat.getByText(`${MARKUP}.png`).waitFor();

    await press(chat.getByRole("listitem").filter({ hasText: "Hello" }), "Quote this message");
    await page.getByLabel("Reply", { exact: true }).fill("On its way");
    await page.keyboard.press("Enter");
    expect((await person.next()).text).toBe("On its way");
    const reply = chat.getByRole("listitem").filter({ hasText: "On its way" });
    await reply.getByText(/^(Sent|Delivered)$/).waitFor();
    expect(await reply.getByRole("blockquote").textContent()).toBe(`Hello ${MARKUP}`);
    await person.act({ reaction: "👍" });
    await reply.getByText("👍").waitFor();

    await page
      .locator("[type=file]")
      .setInputFiles({ name: "map.png", mimeType: "image/png", buffer: png({ width: 30, height: 20 }) });
    await press(page, "Send");
    await page.waitForFunction(() => document.querySelector(".chat-out img")?.naturalWidth === 30);

    expect(await page.locator(".planted").count()).toBe(0);
    await expectAccessible(page);
  });

  test("a reply whose answer was lost is kept through a reload, and goes once", async () => {
    const { open, client, conversation } = await ownedChat();
    const page = await open(`conversations/${conversation}`);
    let lost = false;
    await page.route("**/messages", async (route) => {
      if (lost) return route.continue();
      lost = true;
      await route.fetch();
      await route.fulfill({ body: "" });
    });
    const box = page.getByLabel("Reply", { exact: true });
    await box.fill("Only once");
    await box.press("Enter");
    await page.getByText("No answer came from the server.").waitFor();

    await page.reload();
    expect(await box.inputValue()).toBe("Only once");
    await box.press("Enter");
    await expect.poll(() => box.inputValue(), { timeout: 10_000 }).toBe("");
    const { data } = (await client.get(`/v1/conversations/${conversation}/messages`)).body;
    expect(data.filter(({ content }) => content.text === "Only once")).toHaveLength(1);
  });

  test("the inbox pages and searches, and a phone shows one pane at a time", async () => {
    const { app, open } = await ownedChat();
    const people = await crowd(cluster, app.id, 60);
    const page = await open("conversations", { viewport: { width: 390, height: 780 } });
    const inbox = page.getByRole("region", { name: "Inbox" });
    await press(inbox, "Load more");
    await inbox.getByRole("listitem").nth(60).waitFor();

    const failed = people.findLast(({ outcome }) => outcome === "failed");
    await page.getByRole("searchbox").fill(`@${failed.username}`);
    await inbox.getByRole("listitem").nth(1).waitFor({ state: "detached" });
    await inbox.getByRole("link", { name: failed.name }).click();
    await page.getByRole("log").getByText("Try again later.").waitFor();
    expect(await inbox.isVisible()).toBe(false);
  });

  test("a delivery is retried, its answer stays text, and the paused log holds still", async () => {
    const { open, client, person } = await ownedChat();
    let isDown = true;
    const hook = await subscribeForTest(
      client,
      (_, response) => void response.writeHead(isDown ? 500 : 200).end(MARKUP),
    );
    await hear(client, person, "Anyone there?");
    await hook.attempted(1);
    const page = await open("webhooks");
    await press(page, "Retrying");
    const dialog = page.getByRole("dialog");
    await dialog.getByText(MARKUP).first().waitFor();
    expect(await page.locator(".planted").count()).toBe(0);

    // Once it is skipped, nothing but the button can deliver it.
    await press(dialog, "Skip");
    await dialog.getByRole("status").getByText("Skipped").waitFor();
    await expectAccessible(page);
    isDown = false;
    await press(dialog, "Retry now");
    await dialog.getByText("HTTP 200").waitFor();
    expect((await hook.ended()).status).toBe("delivered");
    await press(dialog, "Close");

    await page.getByRole("link", { name: "Events" }).click();
    await page.getByLabel("Event type").selectOption("message.received");
    await person.say("Heard live");
    await page.getByText("Heard live").waitFor();
    await press(page, "Pause");
    await person.say("Heard later");
    await page.getByText("1 new since the pause").waitFor();
    expect(await page.getByText("Heard later").count()).toBe(0);
    await press(page, "Resume");
    await page.getByText("Heard later").waitFor();
    expect(await page.getByRole("table").getByText("conversation.started").count()).toBe(0);
    await expectAccessible(page);

    await press(page.getByRole("row", { name: "Heard live" }), "message.received");
    await press(dialog, "Replay");
    await hook.ended(3);
    expect(hook.texts().filter((text) => text === "Heard live")).toHaveLength(2);
  });

  test("an endpoint is created, rotated, edited, disabled and deleted", async () => {
    const { open, client } = await ownedChat();
    const { url } = await startReceiver();
    const endpoints = async () => (await client.get("/v1/webhook_endpoints")).body.data;
    const page = await open("webhooks");
    const secret = page.getByText(/^whsec_/);
    await press(page, "Add endpoint");
    await page.getByLabel("URL").fill(` ${url} `);
    await press(page, "Create endpoint");
    const first = await secret.textContent();
    await press(page, "Done");
    await page.getByRole("link", { name: url }).click();
    expect(await page.content()).not.toContain(first);

    await press(page, "Rotate secret");
    await press(page, "Rotate");
    expect(await secret.textContent()).not.toBe(first);
    await press(page, "Done");
    await press(page, "Edit");
    await page.getByLabel("Description").fill("Orders");
    await press(page, "Save");
    await press(page, "Disable");
    await page.getByText("Disabled").waitFor();
    expect(await endpoints()).toMatchObject([{ url, description: "Orders", status: "disabled" }]);

    await press(page, "Delete");
    await press(page, "Delete endpoint");
    await page.getByText("No endpoints yet").waitFor();
    expect(await endpoints()).toEqual([]);
  });

  test("an endpoint is set to hold and merge turns, and a held one shows", async () => {
    const { open, client, person } = await ownedChat();
    const hook = await subscribeForTest(client, () => 202);
    const page = await open(`webhooks/${hook.endpoint.id}`);
    await press(page, "Edit");
    await page.getByLabel("Wait for an ack").fill("600");
    await page.getByLabel("Merge window").fill("50");
    await press(page, "Save");
    await page.getByText("600 s").waitFor();
    expect((await client.get(hook.path)).body).toMatchObject({ ack_timeout_seconds: 600, merge_window_ms: 50 });
    await person.say("Think it over");
    await page.getByText("Held", { exact: true }).waitFor();
  });

  test("on WhatsApp a status advances live, and a closed window keeps what was typed", async () => {
    const me = await signIn(cluster);
    const { app } = (await me.post("/apps", { name: "Shop" })).body;
    const live = cluster.client((await me.post(`/apps/${app.id}/live/keys`, {})).body.key);
    const { id, phone_number_id, business_account_id, access_token, app_secret } = await cluster.simulate(
      "POST",
      "/numbers",
      {},
    );
    const connection = { channel: "whatsapp", phone_number_id, business_account_id, access_token, app_secret };
    await cluster.simulate("POST", `/numbers/${id}/webhook`, (await live.post("/v1/senders", connection)).body.webhook);
    const person = createPerson(`${cluster.simulator.url}/numbers/${id}`, undefined, "+15555550100");
    const { conversation } = await hear(live, person, "Hello");
    const page = await dashboard.open(me, `/apps/${app.id}/live/conversations/${conversation.id}`);
    await page.getByText("Window open").waitFor();
    const box = page.getByLabel("Reply", { exact: true });
    await box.fill("In time");
    await box.press("Enter");
    await page.getByRole("log").getByText("Delivered").waitFor();
    await person.act({ read: true });
    await page.getByRole("log").getByText("Read", { exact: true }).waitFor();

    cluster.clock.advance({ hours: 25 });
    await page.reload();
    await page.getByText("The 24-hour window is closed.").waitFor();
    await box.fill("Too late");
    await box.press("Enter");
    await page.getByRole("alert").waitFor();
    expect(await box.inputValue()).toBe("Too late");
  });
});
