import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { crowd } from "../support/crowd.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { acceptedTexts, hear, subscribeForTest } from "../support/deliveries.ts";
import { signIn } from "../support/sign-in.ts";
import { eventually } from "../support/spec.ts";
import { bubblesOf, button, inboxOf, ownedLiveChat } from "../support/staff.ts";

describeInBrowser("staff at work in the dashboard", () => {
  const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
  const dashboard = useDashboard(cluster);
  const ownedChat = (name = undefined) => ownedLiveChat(cluster, dashboard, name);

  test("search finds people and what they wrote, and lands on the message", async () => {
    const { app, person, open, contact } = await ownedChat("José García-Müller");
    await cluster.sql`update contacts set external_id = '2026-0042' where id = ${contact}`;
    for (let n = 0; n < 70; n++)
      await person.say(n === 15 ? "It is order A-7731" : `Line ${n}`, { name: "José García-Müller" });
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Line 69");
    const page = await open("conversations");
    for (const typed of ["Jose Garcia", "2026-0042"]) {
      await page.getByRole("searchbox").fill("nobody at all");
      await page.getByText("Nobody has this name").waitFor();
      await page.getByRole("searchbox").fill(typed);
      await inboxOf(page).getByRole("link", { name: "José García-Müller" }).waitFor();
    }
    await page.getByRole("searchbox").fill("a-7731");
    await inboxOf(page).getByRole("link", { name: "order A-7731" }).click();
    const isInView = (it) => {
      const [own, log] = [it, it.closest("[role=log]")].map((element) => element.getBoundingClientRect());
      return own.top >= log.top && own.bottom <= log.bottom && it.textContent;
    };
    const landed = () => page.getByRole("log").locator("[aria-current] .chat-bubble").evaluate(isInView);
    await eventually(landed).toBe("It is order A-7731");

    await button(page, "Search this chat").click();
    await page.keyboard.type("line 40");
    await page.getByRole("region", { name: "Found in this chat" }).getByRole("link").click();
    await eventually(landed).toBe("Line 40");
    await expectAccessible(page);
    await button(page, "Latest").click();
    await bubblesOf(page).getByText("Line 69").waitFor();
  });

  test("the chat is what the person saw: in their order, rendered, with the fallback and the unsent", async () => {
    const { app, person, open, conversation } = await ownedChat();
    const sent = async (content, more = {}) => app.outcome((await app.send(conversation, content, more)).body.id);
    const inAnHour = new Date(cluster.clock.now() + 3_600_000).toISOString();
    const reminder = (await app.send(conversation, "Reminder", { send_at: inAnHour })).body;
    const text =
      "**Bold** <b class=planted>x</b> [go](javascript:alert(1)) [site](https://example.com)\n\n| a | b |\n|--:|---|\n| 1 | 2 |";
    await sent({ type: "text", format: "markdown", text });
    await sent(
      { type: "template", name: "hello", language: "en" },
      { fallback: { type: "text", text: "Plain hello" } },
    );
    await hear(app, person, "Thanks");
    const page = await open(`conversations/${conversation}`);
    const order = async () => (await bubblesOf(page).allTextContents()).map((it) => it.slice(0, 5));
    await eventually(order).toEqual(["Hello", "Bold ", "Plain", "Thank", "Remin"]);
    expect(await bubblesOf(page).locator("strong").allTextContents()).toEqual(["Bold"]);
    expect(await bubblesOf(page).getByRole("link").allTextContents()).toEqual(["site"]);
    expect([await page.locator(".planted").count(), await page.getByRole("cell").count()]).toEqual([0, 2]);

    cluster.clock.advance({ minutes: 61 });
    await app.outcome(reminder.id);
    await inboxOf(page).getByText("Agent: Reminder").waitFor();
    await app.delete(`/v1/messages/${(await sent("Oops")).id}`);
    await inboxOf(page).getByText("An unsent message").waitFor();
    await page.getByRole("log").getByText("Unsent", { exact: true }).waitFor();
    expect(await order()).toEqual(["Hello", "Bold ", "Plain", "Thank", "Remin", "Oops"]);
    await expectAccessible(page);
  });

  test("the queue begins with the longest wait, and is worked from the keyboard", async () => {
    const { app, owner, open } = await ownedChat();
    const people = await crowd(cluster, owner.id, 53, { mode: "live" });
    for (const { conversation } of people) await app.patch(`/v1/conversations/${conversation}`, { control: "human" });
    const page = await open("queue");
    const rows = inboxOf(page).getByRole("link");
    const first = async () => (await rows.first().getAttribute("href")).split("/").at(-1);
    await eventually(first).toBe(people[52].conversation);
    await eventually(() => page.title()).toBe("(53) Queue · Switchboard");

    await page.keyboard.press("j");
    await page.getByRole("heading", { name: people[52].name }).waitFor();
    await page.keyboard.press("Shift+H");
    await eventually(first).toBe(people[51].conversation);
    await page.keyboard.press("j");
    await page.getByRole("heading", { name: people[51].name }).waitFor();
    await expectAccessible(page);
    await button(page, "Agent failed").click();
    await page.getByText("Nobody is waiting").waitFor();
  });

  test("a notification tells of a new wait, and an answered chat leaves the filter", async () => {
    const { app, open, conversation } = await ownedChat();
    const page = await open("queue");
    await page.evaluate(() => {
      window.shown = [];
      window.Notification = Object.assign(
        function Notification(title) {
          window.shown.push(title);
        },
        { permission: "granted", requestPermission: async () => "granted" },
      );
    });
    await page.getByText("Nobody is waiting").waitFor();
    await button(page, "Notify me").click();
    await button(page, "Awaiting").click();
    await app.patch(`/v1/conversations/${conversation}`, { control: "human" });
    await inboxOf(page).getByText("Awaits an answer").waitFor();
    await eventually(() => page.evaluate("shown")).toEqual(["Someone awaits an answer"]);
    await app.send(conversation, "Here", { author: "human" });
    await page.getByText("Nobody is waiting").waitFor();
  });

  test("a double click hands back once", async () => {
    const { app, open, conversation } = await ownedChat();
    await app.patch(`/v1/conversations/${conversation}`, { control: "human" });
    const page = await open(`conversations/${conversation}`);
    const changes = [];
    page.on("request", (request) => request.method() === "PATCH" && changes.push(request.postDataJSON()));
    await button(page, "Hand back").hover();
    await page.mouse.down().then(() => page.mouse.up());
    await button(page, "Take over").and(page.locator("[aria-busy=false]")).waitFor();
    await page.mouse.down({ clickCount: 2 }).then(() => page.mouse.up({ clickCount: 2 }));
    await page.reload();
    await page.getByText("The agent is in control.").waitFor();
    expect(changes).toEqual([{ control: "agent" }]);
  });

  test("Enter during a send queues the next reply, and a draft ends with its session", async () => {
    const { app, owner, open, conversation } = await ownedChat();
    const page = await open(`conversations/${conversation}`);
    let release = () => {};
    const held = new Promise((resolve) => (release = resolve));
    await page.route("**/v1/conversations/*/messages", (route) => held.then(() => route.continue()));
    const box = page.getByLabel("Reply", { exact: true });
    for (const text of ["One", "Two", "Three"]) await box.fill(text).then(() => box.press("Enter"));
    await box.fill("A private draft");
    release();
    await eventually(() => acceptedTexts(app, conversation)).toEqual(["One", "Two", "Three"]);
    expect(await box.inputValue()).toBe("A private draft");

    const address = page.url();
    await button(page, "Sign out").click();
    await page.getByRole("heading", { name: "Sign in" }).waitFor();
    expect(await page.evaluate("JSON.stringify(sessionStorage)")).toBe("{}");
    const [name, value] = (await signIn(cluster, owner.person.user.email)).cookie.split("=");
    await page.context().addCookies([{ name, value, domain: new URL(address).hostname, path: "/admin" }]);
    await page.goto(address);
    expect(await box.inputValue()).toBe("");
  });

  test("a block and a silent agent are told in words for staff", async () => {
    const { app, person, open, conversation } = await ownedChat();
    await subscribeForTest(app, () => 503);
    await person.say("Anyone?");
    const page = await open(`conversations/${conversation}`);
    await page.getByText("Their message cannot reach the agent.").first().waitFor();
    expect(await page.locator(".chat-main").innerText()).not.toMatch(/`|\/v1\/|PATCH|conv_/);
    await person.act({ block: true });
    await page.getByText("Blocked the sender", { exact: true }).waitFor();
    await page.locator(".chat-main").getByText("This person has blocked the sender.").waitFor();
  });
});
