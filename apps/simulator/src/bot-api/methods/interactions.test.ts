import { describe, expect, test } from "vitest";
import { SAMPLES } from "../../files/samples.ts";
import { startTestChat } from "../../testing/over-http.ts";
import { REACTIONS } from "../../world/reactions.ts";

const button = (callback_data = "y", text = "Yes") => ({ text, callback_data });
const keyboard = (...rows) => ({ reply_markup: { inline_keyboard: rows } });
const QUESTION = { text: "Sure?", ...keyboard([button()]) };

describe("inline keyboards", () => {
  test.each([
    ["BUTTON_DATA_INVALID", [button("")]],
    ["BUTTON_DATA_INVALID", [button(`${"é".repeat(32)}a`)]],
    ["Text buttons are unallowed", [{ text: "Yes" }]],
    ['Field "text" must be of type String', [{ callback_data: "y" }]],
    ["button URL 'http://localhost/' is invalid: Wrong HTTP URL", [{ text: "Go", url: "http://localhost/" }]],
    ["does not support buttons with web_app", [{ text: "Go", web_app: {} }]],
    ["reply markup is too long", [button("y", "a".repeat(10_240))]],
    ["can't parse reply keyboard markup", "row"],
  ])("are refused with %s", async (reason, row) => {
    const { bot } = await startTestChat();
    expect((await bot("sendMessage", { text: "a", ...keyboard(row) })).description).toContain(reason);
  });

  test("take 64 bytes of data, and silently lose buttons beyond 12 in a row or 300", async () => {
    const { bot } = await startTestChat();
    const rows = [[button("é".repeat(32))], ...Array(30).fill(Array(13).fill(button()))];
    const { reply_markup } = (await bot("sendMessage", { text: "a", ...keyboard(...rows) })).result;
    expect(reply_markup.inline_keyboard.map((row) => row.length)).toEqual([1, ...Array(24).fill(12), 11]);
  });

  test("a tap is kept for 150 s and can be answered once in that time", async () => {
    const { bot, act, updates, advance, chat } = await startTestChat();
    await bot("sendMessage", QUESTION);
    const [first, second] = [await act({ tap: "Yes" }), await act({ tap: "y" })];
    const answer = async ({ id }, text = "Done") => bot("answerCallbackQuery", { callback_query_id: id, text });
    advance(147_000);
    expect(await updates()).toMatchObject(Array(2).fill({ callback_query: { data: "y", message: QUESTION } }));
    expect((await answer(first, "a".repeat(201))).description).toContain("MESSAGE_TOO_LONG");
    expect([(await answer(first)).ok, (await answer(first)).ok]).toEqual([true, false]);
    advance(1);
    expect((await answer(second)).description).toContain("query is too old");
    expect(await updates()).toEqual([]);
    expect((await chat(7)).data[1].taps).toMatchObject([{ answered: true, answer: "Done" }, { answered: false }]);
  });

  test("a tap can carry stale data, from a message that has gone", async () => {
    const { bot, act, updates } = await startTestChat();
    await bot("sendMessage", QUESTION);
    await bot("deleteMessage", { message_id: 2 });
    expect((await act({ tap: "Yes" })).error.message).toContain("No message has a button");
    await act({ tap: "stale", message: 2 });
    expect(await updates()).toMatchObject([{ callback_query: { data: "stale", message: { message_id: 2, date: 0 } } }]);
  });
});

describe("edits", () => {
  test("replace the text, the caption or the buttons, at any age", async () => {
    const { bot, upload, received, advance } = await startTestChat();
    await bot("sendMessage", QUESTION);
    await upload("photo", SAMPLES.photo.bytes, { caption: "old" });
    advance(1e10);
    expect((await bot("editMessageText", { message_id: 2, text: "Sure?" })).result.edit_date).toBe(10_001_000);
    await bot("editMessageCaption", { message_id: 3, caption: "new" });
    await bot("editMessageReplyMarkup", { message_id: 3, ...keyboard([button()]) });
    const [text, photo] = await received(7);
    expect([text.edited, text.buttons]).toEqual([true, undefined]);
    expect(photo).toMatchObject({ text: "new", buttons: [{ label: "Yes", data: "y" }] });
  });

  test.each([
    ["editMessageText", { message_id: 2, ...QUESTION, text: " Sure?\n" }, "message is not modified"],
    ["editMessageReplyMarkup", { message_id: 3 }, "message is not modified"],
    ["editMessageText", { message_id: 3, text: "a" }, "there is no text in the message to edit"],
    ["editMessageCaption", { message_id: 2, caption: "a" }, "there is no caption in the message to edit"],
    ["editMessageText", { message_id: 2, text: "a".repeat(4097) }, "message is too long"],
    ["editMessageCaption", { message_id: 3, caption: "a".repeat(1025) }, "message caption is too long"],
    ["editMessageText", { message_id: 1, text: "a" }, "message can't be edited"],
    ["editMessageText", { message_id: 9, text: "a" }, "message to edit not found"],
  ])("%s is refused (%#)", async (method, params, reason) => {
    const { bot, upload } = await startTestChat();
    await bot("sendMessage", QUESTION);
    await upload("photo", SAMPLES.photo.bytes);
    expect((await bot(method, params)).description).toContain(`Bad Request: ${reason}`);
  });
});

test("either side's message can be deleted for 48 hours, and is then gone for every purpose", async () => {
  const { bot, advance, chat } = await startTestChat();
  await bot("sendMessage", { text: "a" });
  advance(48 * 3_600_000);
  expect((await bot("deleteMessage", { message_id: 1 })).ok).toBe(true);
  expect((await bot("deleteMessage", { message_id: 1 })).description).toContain("message to delete not found");
  expect((await bot("setMessageReaction", { message_id: 1 })).description).toContain("message to react not found");
  expect((await bot("sendMessage", { text: "a", reply_to_message_id: 1 })).description).toContain("replied not found");
  advance(1_000);
  expect((await bot("deleteMessage", { message_id: 2 })).description).toContain("can't be deleted for everyone");
  expect((await chat(7)).data).toMatchObject([{ id: 2 }]);
});

test("a bot reacts with one of 73 emoji, written without U+FE0F", async () => {
  const { bot, chat } = await startTestChat();
  const react = (...list) =>
    bot("setMessageReaction", { message_id: 1, reaction: list.map((emoji) => ({ type: "emoji", emoji })) });
  expect(new Set(REACTIONS).size).toBe(73);
  for (const emoji of ["✍\ufe0f", "✅", "😂", ""])
    expect((await react(emoji)).description).toContain("REACTION_INVALID");
  expect((await react("👍", "🔥")).description).toContain("REACTIONS_TOO_MANY");
  await react("❤\u200d🔥");
  expect((await chat(7)).data[0].reactions).toEqual({ bot: "❤\u200d🔥" });
  await react();
  expect((await chat(7)).data[0].reactions).toBeUndefined();
});

describe("chat actions", () => {
  test("show for 5 s, or until the bot's next message", async () => {
    const { bot, chat, advance } = await startTestChat();
    expect((await bot("sendChatAction", { action: "dancing" })).description).toContain("wrong parameter action");
    await bot("sendChatAction", { action: "typing" });
    advance(4_999);
    expect(await chat(7)).toMatchObject({ typing: true, action: "typing" });
    advance(1);
    expect((await chat(7)).typing).toBe(false);
    await bot("sendChatAction", { action: "typing" });
    await bot("sendMessage", { text: "a" });
    expect(await chat(7)).toMatchObject({ typing: false, chat_actions: 2 });
  });

  test("are limited to 20 in 5 s and 40 in 30 s", async () => {
    const { bot, advance } = await startTestChat({ floodLimits: true });
    const type = () => bot("sendChatAction", { action: "typing" });
    for (const retry_after of [5, 25]) {
      for (let count = 0; count < 20; count++) expect((await type()).ok).toBe(true);
      expect((await type()).parameters).toEqual({ retry_after });
      advance(5_000);
    }
  });
});
