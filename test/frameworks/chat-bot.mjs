// A bot as the Chat SDK's guide writes one. Only its adapter is ours.
import { createMemoryState } from "@chat-adapter/state-memory";
import { createSwitchboardAdapter } from "@switchboard/client/chat";
import { Actions, Button, Card, CardText, Chat, emoji } from "chat";

const bot = new Chat({
  userName: "shop",
  adapters: { switchboard: createSwitchboardAdapter() },
  state: createMemoryState(),
  logger: "silent",
});

const COMMANDS = {
  menu: (thread) =>
    thread.post(
      Card({
        title: "Menu",
        children: [CardText("Pick one."), Actions([Button({ id: "order", label: "Tea", value: "green" })])],
      }),
    ),
  async stream(thread) {
    await thread.post(
      (async function* () {
        yield "Piece ";
        yield "by **piece**";
      })(),
    );
  },
  async broken(thread) {
    await thread.post(
      (async function* () {
        yield "Half a";
        throw new Error("The model failed.");
      })(),
    );
  },
  async slow(thread) {
    console.log("Thinking");
    await new Promise((resolve) => process.stdin.once("data", resolve));
    await thread.post("Stale");
  },
  async linger(thread) {
    await thread.post("Answered");
    await new Promise((resolve) => process.stdin.once("data", resolve));
  },
  edit: async (thread) => (await thread.post("Working")).edit(`Done ${emoji.check}`),

  async history(thread) {
    const texts = [];
    for await (const { text, author } of thread.allMessages) texts.push(`${author.isMe ? "me" : "you"}: ${text}`);
    await thread.post(texts.slice(-3).join("\n"));
  },
};

bot.onNewMention(async (thread, message) => {
  if (message.text === "linger") return COMMANDS.linger(thread);
  await thread.subscribe();
  await thread.post({ markdown: `Hello, **${message.author.fullName}**` });
});
bot.onSubscribedMessage(async (thread, { text, attachments }) => {
  if (attachments.length > 0)
    await thread.post({ markdown: "", files: [{ data: await attachments[0].fetchData(), filename: "copy" }] });
  else await (COMMANDS[text]?.(thread) ?? thread.post(`Heard: ${text}`));
});
bot.onAction("order", async ({ thread, value }) => {
  console.log("Charged");
  if (process.env.SLOW_TILL) await new Promise((resolve) => process.stdin.once("data", resolve));
  await thread.post(`One ${value} tea`);
});
bot.onReaction([emoji.thumbs_up], ({ thread }) => thread.post("Glad you like it"));

await bot.initialize();
console.log("Ready");
