import { expect, test } from "vitest";
import { describeInBrowser } from "../../../../test/support/browser.ts";
import { freePort } from "../../../../test/support/processes.ts";
import { usePage } from "../../../../test/support/simulator-page.ts";
import { SAMPLES } from "../files/samples.ts";
import { temporaryDataDir } from "../testing/data-dir.ts";
import { startTestSimulator } from "../testing/over-http.ts";

const FIRST_PERSON = 1001;

describeInBrowser("the chat page", () => {
  const open = usePage();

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

  test("shows a draft grow until the message takes its place, and refuses what Telegram would", async () => {
    const simulator = await startTestSimulator();
    await simulator.say(FIRST_PERSON, { text: "Hi" });
    const { log, expectTexts } = await open(simulator.url);
    const draft = (text, draft_id = 1) => simulator.call("sendMessageDraft", { chat_id: FIRST_PERSON, draft_id, text });
    for (const text of ["One", "One <b>two"]) {
      await draft(text);
      await expect.poll(() => log.locator(".draft").allTextContents(), { timeout: 10_000 }).toEqual([text]);
    }
    expect((await draft("a".repeat(4097))).body.error_code).toBe(400);
    expect((await draft("a", 0)).body.error_code).toBe(400);
    await simulator.call("sendMessage", { chat_id: FIRST_PERSON, text: "Done" });
    await expectTexts(["Hi", "Done"]);
    expect(await log.locator(".draft").count()).toBe(0);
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

  test("follows the bot's typing, buttons, edits, reactions and deletions, and does its own by keyboard", async () => {
    const { say, call, chat, url } = await startTestSimulator();
    const bot = (method, params) => call(method, { chat_id: FIRST_PERSON, ...params });
    const messages = () => expect.poll(async () => (await chat(FIRST_PERSON)).data, { timeout: 10_000 });
    await say(FIRST_PERSON, { text: "helo" });
    const { page, log, box, expectTexts } = await open(url);
    await bot("sendChatAction", { action: "typing" });
    await page.getByText("typing…").waitFor();
    await bot("sendMessage", {
      text: "Tea?",
      reply_markup: { inline_keyboard: [[{ text: "Yes", callback_data: "y" }]] },
    });
    await log.getByRole("button", { name: "Yes" }).press("Enter");
    await messages().toMatchObject([{}, { taps: [{ data: "y" }] }]);
    await bot("answerCallbackQuery", {
      callback_query_id: (await chat(FIRST_PERSON)).data[1].taps[0].id,
      text: "Brewing",
    });
    await page.getByText("Brewing").waitFor();
    await bot("editMessageText", { message_id: 2, text: "Tea!" });
    await bot("setMessageReaction", { message_id: 1, reaction: [{ type: "emoji", emoji: "🔥" }] });
    await log.getByRole("img", { name: "The bot reacted 🔥" }).waitFor();

    async function inMenu(index, ...keys) {
      await log.getByRole("button", { name: "Reply, edit or react" }).nth(index).press("Enter");
      await page.getByRole("dialog").waitFor();
      for (const key of keys) await page.keyboard.press(key);
    }
    await inMenu(1, "Tab", "Tab", "ArrowRight", "Enter");
    await inMenu(0, "Tab", "Enter");
    await box.fill("hello");
    await box.press("Enter");
    await inMenu(1, "Enter");
    await page.keyboard.type("thanks\n");
    await messages().toMatchObject([{ text: "hello", edited: true }, { reactions: { person: "👎" } }, { reply_to: 2 }]);
    await expectTexts(["hello", "Tea!", "thanks"]);
    await bot("deleteMessage", { message_id: 2 });
    await expectTexts(["hello", "thanks"]);
  });

  test("sends an album, a voice note, a document, a location and a contact, and shows them", async () => {
    const { chat, url } = await startTestSimulator();
    const { page, log, write } = await open(url);
    async function choose(entry) {
      await page.getByRole("button", { name: "Attach" }).click();
      await page.getByRole("button", { name: entry }).click();
    }
    async function sendFiles(entry, files, caption = "") {
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), choose(entry)]);
      await chooser.setFiles(files);
      await write(caption);
    }
    const photo = { name: "a.jpg", mimeType: "image/jpeg", buffer: SAMPLES.photo.bytes };
    await sendFiles("Photo or video", [photo, photo], "Holiday");
    await sendFiles("Voice note", { name: "a.ogg", mimeType: "audio/ogg", buffer: SAMPLES.voice.bytes });
    await sendFiles("Document", { name: "<b>.html", mimeType: "text/html", buffer: Buffer.from("<h1>hi</h1>") });
    await choose("Location");
    await page.keyboard.press("Enter");
    await choose("Contact");
    await page.keyboard.type("Grace");
    await page.keyboard.press("Tab");
    await page.keyboard.type("+15550100\n");
    await log.getByText("+15550100").waitFor();

    const { data } = await chat(FIRST_PERSON);
    expect(data).toMatchObject([
      { text: "Holiday", file: { kind: "photo" }, album: expect.any(String) },
      { album: data[0].album },
      { file: { kind: "voice" } },
      { file: { kind: "document", mime_type: "text/html" } },
      { location: { latitude: 51.5007 } },
      { contact: { first_name: "Grace" } },
    ]);
    const pictures = log.getByRole("group", { name: "Album" }).getByRole("img");
    await expect.poll(() => pictures.evaluateAll((all) => all.map((each) => each.naturalWidth))).toEqual([320, 320]);
    await expect.poll(() => log.locator("audio").evaluate((player) => player.duration)).toBeGreaterThan(0);
    expect(await log.getByRole("link", { name: "<b>.html" }).getAttribute("download")).toBe("<b>.html");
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

    await page.getByRole("combobox", { name: "Chat with" }).selectOption("other_bot");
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
    const first = await startTestSimulator({ dataDir, port: await freePort() });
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
