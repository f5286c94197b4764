import { Bot, InlineKeyboard, InputFile } from "grammy";
import { expect, onTestFinished, test } from "vitest";
import { SAMPLES } from "./files/samples.ts";
import { startSimulator } from "./simulator.ts";
import { startTestSimulator } from "./testing/over-http.ts";

test("a grammY bot answers a command, echoes with formatting and notices a block", async () => {
  let now = Date.now();
  const simulator = await startTestSimulator({ now: () => now });
  const bot = new Bot(simulator.sandboxBot.token, { client: { apiRoot: simulator.url } });
  bot.command("start", (context) => context.reply(`Welcome, ${context.from.first_name}: ${context.match}`));
  bot.on("message:text", (context) =>
    context.reply(context.msg.text, {
      entities: [{ type: "bold", offset: 3, length: 4 }],
      reply_parameters: { message_id: context.msg.message_id },
    }),
  );
  const status = new Promise((resolve) => {
    bot.on("my_chat_member", (context) => resolve(context.myChatMember.new_chat_member.status));
  });
  const running = bot.start();
  onTestFinished(async () => {
    // On stopping, grammY repeats its last offset, which would be held for three seconds.
    now += 3_000;
    await bot.stop();
    await running;
  });

  await simulator.say(7, { text: "/start abc", name: "Ada" });
  expect(await simulator.received(7, "wait=10")).toMatchObject([{ id: 2, text: "Welcome, Ada: abc" }]);
  await simulator.say(7, { text: "🎉 paid" });
  expect(await simulator.received(7, "after=2&wait=10")).toMatchObject([
    { id: 4, text: "🎉 paid", reply_to: 3, entities: [{ type: "bold", offset: 3, length: 4 }] },
  ]);
  await simulator.say(7, { block: true });
  expect(await status).toBe("kicked");
  await expect(bot.api.sendMessage(7, "Still there?")).rejects.toMatchObject({ error_code: 403 });
});

test("a grammY bot returns a photo with a button, and follows taps, edits and reactions", async () => {
  let now = Date.now();
  const { url, sandboxBot, say, chat, received } = await startTestSimulator({ now: () => now });
  const bot = new Bot(sandboxBot.token, { client: { apiRoot: url } });
  bot.on("message:photo", async (context) => {
    await context.replyWithChatAction("upload_photo");
    const { file_path } = await context.getFile();
    const { body } = await fetch(`${url}/file/bot${bot.token}/${file_path}`);
    const reply_markup = new InlineKeyboard().text("Keep", "keep");
    await context.replyWithPhoto(new InputFile(body, "copy.jpg"), { caption: "Keep it?\nSay so.", reply_markup });
  });
  bot.callbackQuery("keep", async (context) => {
    await context.answerCallbackQuery("Saved");
    await context.editMessageCaption({ caption: "Kept" });
  });
  bot.on("edited_message", (context) => context.react("✍"));
  bot.reaction("👎", (context) => context.deleteMessage());
  const running = bot.start({ allowed_updates: ["message", "edited_message", "callback_query", "message_reaction"] });
  onTestFinished(async () => {
    now += 3_000;
    await bot.stop();
    await running;
  });
  const messages = () => expect.poll(async () => (await chat(7)).data, { timeout: 10_000 });

  await say(7, { photo: true });
  const [copy] = await received(7, "wait=10");
  expect(copy).toMatchObject({
    text: "Keep it?\nSay so.",
    file: { filename: "copy.jpg" },
    buttons: [{ label: "Keep" }],
  });
  expect(Buffer.from(await (await fetch(copy.file.url)).arrayBuffer())).toEqual(SAMPLES.photo.bytes);
  await say(7, { tap: "Keep" });
  await messages().toMatchObject([{}, { text: "Kept", edited: true, taps: [{ answer: "Saved" }] }]);
  await say(7, { edit: 1, caption: "mine" });
  await say(7, { reaction: "👎" });
  await messages().toMatchObject([{ text: "mine", reactions: { bot: "✍" } }]);
});

test("a taken port rejects with EADDRINUSE", async () => {
  const { port } = await startTestSimulator();
  await expect(startSimulator({ port })).rejects.toMatchObject({ code: "EADDRINUSE" });
});

test("stop ends long polls and hung requests at once", async () => {
  const simulator = await startTestSimulator();
  await simulator.script("POST", "/faults", { method: "getMe", mode: "hang" });
  const reading = simulator.received(7, "wait=50");
  // Of each pair one is answered, which proves that the other is being held.
  const polls = [simulator.call("getUpdates", { timeout: 50 }), simulator.call("getUpdates", { timeout: 50 })];
  const calls = [simulator.call("getMe"), simulator.call("getMe")];
  const outcomes = Promise.allSettled([reading, ...polls, ...calls]);
  await Promise.all([Promise.race(polls), Promise.race(calls)]);

  await simulator.stop();
  expect((await outcomes).filter(({ status }) => status === "rejected")).toHaveLength(3);
});

test("Discord refuses a body that is not JSON", async () => {
  const { url, script } = await startTestSimulator();
  const { bot_token } = (await script("POST", "/servers", {})).body;
  const headers = { authorization: `Bot ${bot_token}`, "user-agent": "DiscordBot (test, 1)" };
  const response = await fetch(`${url}/discord/api/v10/users/@me/channels`, { method: "POST", headers, body: "{" });
  expect([response.status, (await response.json()).code]).toEqual([400, 50109]);
});
