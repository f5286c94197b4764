import { expect, test } from "vitest";
import { createScene, USER_ID } from "../../testing/in-process.ts";
import { sendMessage } from "./send-message.ts";

function createChat() {
  const scene = createScene();
  scene.say("hi");
  return { ...scene, send: (params) => scene.call(sendMessage, { chat_id: USER_ID, text: "hello", ...params }) };
}

test("answers with the message, numbered after the person's", async () => {
  const { send, bot } = createChat();
  expect(await send()).toEqual({
    message_id: 2,
    from: { id: bot.id, is_bot: true, first_name: "Switchboard Sandbox", username: "switchboard_sandbox_bot" },
    chat: { id: USER_ID, type: "private", first_name: "Ada" },
    date: Math.floor(Date.now() / 1000),
    text: "hello",
  });
});

test.each([
  ["message text is empty", { text: "" }],
  ["message text is empty", { text: undefined }],
  ["text must be non-empty", { text: " \n\t\r" }],
  ["text must be non-empty", { text: "\u200b" }],
  ["message is too long", { text: "a".repeat(4097) }],
  ["message is too long", { text: "a".repeat(32_768) }],
  ["text is too long", { text: `a${" ".repeat(32_768)}` }],
  ["strings must be encoded in UTF-8", { text: "cut \ud83c" }],
  ["text must be encoded in UTF-8", { text: "cut \ud83c", parse_mode: "HTML" }],
  ["the simulator does not support parse_mode", { parse_mode: "HTML" }],
  ["the simulator does not support reply_markup without inline_keyboard", { reply_markup: { force_reply: true } }],
  ["chat_id is empty", { chat_id: undefined }],
  ["chat not found", { chat_id: 8 }],
  ["chat not found", { chat_id: "@ada" }],
  ["message to be replied not found", { reply_parameters: { message_id: 9 } }],
  ["message to be replied not found", { reply_to_message_id: 9 }],
  ["can't parse reply parameters JSON object", { reply_parameters: "{" }],
])("refuses with %s (%#) and stores nothing", async (reason, params) => {
  const { send, bot } = createChat();
  await expect(send(params)).rejects.toMatchObject({ code: 400, message: `Bad Request: ${reason}` });
  expect(bot.chats.get(USER_ID).messages).toHaveLength(1);
});

test("counts code points, after trimming", async () => {
  const text = "🎉".repeat(4096);
  expect((await createChat().send({ text: ` ${text}\n` })).text).toBe(text);
});

test("a reply quotes its message, and may go without one that is missing", async () => {
  const { send } = createChat();
  expect((await send({ reply_parameters: { message_id: 1 } })).reply_to_message).toMatchObject({ text: "hi" });
  const orphan = await send({ reply_parameters: { message_id: 9, allow_sending_without_reply: true } });
  expect(orphan.reply_to_message).toBeUndefined();
});

test("a block is 403 until it is lifted", async () => {
  const { send, block } = createChat();
  block(true);
  await expect(send()).rejects.toMatchObject({ code: 403, message: "Forbidden: bot was blocked by the user" });
  block(false);
  expect((await send()).message_id).toBe(2);
});

test("a person the bot has seen, but who never wrote, cannot be written to", async () => {
  const { call, block } = createScene();
  block(true);
  block(false);
  await expect(call(sendMessage, { chat_id: USER_ID, text: "hello" })).rejects.toMatchObject({
    code: 403,
    message: "Forbidden: bot can't initiate conversation with a user",
  });
});
