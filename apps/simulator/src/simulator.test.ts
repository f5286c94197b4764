import { Bot } from "grammy";
import { expect, onTestFinished, test } from "vitest";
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
