import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { describeInBrowser, launchBrowser } from "../../../../test/support/browser.ts";
import { temporaryDataDir } from "../testing/data-dir.ts";
import { startTestSimulator } from "../testing/over-http.ts";

const FIRST_PERSON = 1001;

describeInBrowser("the chat page", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  async function open(url) {
    const page = await browser.newPage();
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (entry) => entry.text().includes("Content Security Policy") && problems.push(entry.text()));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    const log = page.getByRole("log");
    const box = page.getByRole("textbox", { name: "Message" });
    const write = async (text) => {
      await box.fill(text);
      await page.getByRole("button", { name: "Send" }).click();
    };
    const expectTexts = (texts) =>
      expect.poll(() => log.locator("article > span").allTextContents(), { timeout: 10_000 }).toEqual(texts);
    return { page, log, box, write, expectTexts };
  }

  test("guides a newcomer, talks both ways by keyboard and keeps the history over a reload", async () => {
    const simulator = await startTestSimulator();
    const { page, expectTexts } = await open(simulator.url);
    await page.getByText("Get a sandbox key").waitFor();

    await page.keyboard.type("join");
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.type("me\n");
    const { body } = await simulator.call("getUpdates", { timeout: 10 });
    expect(body.result[0].message).toMatchObject({ text: "join\nme", from: { id: FIRST_PERSON, first_name: "Alex" } });
    await simulator.call("sendMessage", { chat_id: FIRST_PERSON, text: "Welcome" });
    await expectTexts(["join\nme", "Welcome"]);
    expect(await page.getByText("Get a sandbox key").isVisible()).toBe(false);

    await page.reload();
    await expectTexts(["join\nme", "Welcome"]);
  });

  test("shows entities as formatting and markup as text", async () => {
    const simulator = await startTestSimulator();
    const markup = '<img src=x onerror="alert(1)">';
    await simulator.say(FIRST_PERSON, { text: markup, name: markup });
    const entities = [
      { type: "bold", offset: 3, length: 9 },
      { type: "text_link", offset: 8, length: 4, url: "https://example.com/bill" },
    ];
    await simulator.call("sendMessage", { chat_id: FIRST_PERSON, text: "🎉 paid bill", entities });
    const { page, log, expectTexts } = await open(simulator.url);

    await expectTexts([markup, "🎉 paid bill"]);
    expect(await page.locator("img[src=x]").count()).toBe(0);
    expect(await log.locator("strong").textContent()).toBe("paid bill");
    expect(await log.getByRole("link", { name: "bill" }).getAttribute("href")).toBe("https://example.com/bill");
  });

  test("a deep link offers Start once, which sends the payload to that bot", async () => {
    const simulator = await startTestSimulator();
    const { token, username } = (await simulator.script("POST", "/bots")).body;
    const { page, expectTexts } = await open(`${simulator.url}/${username}?start=abc-123`);
    const start = page.getByRole("button", { name: "Start" });
    await start.click();
    await start.waitFor({ state: "hidden" });

    const { body } = await simulator.call("getUpdates", {}, token);
    expect(body.result).toMatchObject([{ message: { text: "/start abc-123", entities: [{ type: "bot_command" }] } }]);
    await page.reload();
    await expectTexts(["/start abc-123"]);
    expect(await start.isVisible()).toBe(false);
  });

  test("each person and bot has a chat of their own", async () => {
    const simulator = await startTestSimulator();
    await simulator.script("POST", "/bots", { username: "other_bot" });
    const { page, write, expectTexts } = await open(simulator.url);
    await write("Alex to the sandbox");
    await expectTexts(["Alex to the sandbox"]);

    await page.getByRole("combobox", { name: "Bot" }).selectOption("other_bot");
    await write("Alex to the other");
    await expectTexts(["Alex to the other"]);

    await page.getByRole("button", { name: "New person" }).click();
    await page.keyboard.type("Grace\n");
    await write("Grace to the other");
    await expectTexts(["Grace to the other"]);

    await page.getByRole("combobox", { name: "Person" }).selectOption(String(FIRST_PERSON));
    await expectTexts(["Alex to the other"]);
  });

  test("Block refuses the bot's messages until Unblock", async () => {
    const simulator = await startTestSimulator();
    await simulator.say(FIRST_PERSON, { text: "hi" });
    const { page } = await open(simulator.url);
    const send = async () => (await simulator.call("sendMessage", { chat_id: FIRST_PERSON, text: "hello" })).status;

    await page.getByRole("button", { name: "Block" }).click();
    await page.getByText("You blocked this bot").waitFor();
    expect(await send()).toBe(403);
    await page.getByRole("button", { name: "Unblock" }).click();
    await page.getByText("You blocked this bot").waitFor({ state: "hidden" });
    expect(await send()).toBe(200);
  });

  test("keeps an unsent text, reconnects after a restart, and starts over after a wipe", async () => {
    const dataDir = temporaryDataDir();
    const first = await startTestSimulator({ dataDir });
    const { page, box, write, expectTexts } = await open(first.url);
    await write("before");
    await expectTexts(["before"]);

    await first.stop();
    await page.getByText("Reconnecting").waitFor();
    await write("meanwhile");
    await page.getByText("not answering").waitFor();
    expect(await box.inputValue()).toBe("meanwhile");

    const second = await startTestSimulator({ dataDir, port: first.port });
    await second.call("sendMessage", { chat_id: FIRST_PERSON, text: "after" });
    await expectTexts(["before", "after"]);

    await second.stop();
    const wiped = await startTestSimulator({ port: first.port });
    await wiped.say(FIRST_PERSON, { text: "afresh" });
    await expectTexts(["afresh"]);
  });
});
