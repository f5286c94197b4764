import { expect, test } from "vitest";
import { startTestSimulator } from "../testing/over-http.ts";

test("a person's text reaches the bot with their profile, a command entity and the message it answers", async () => {
  const { say, call } = await startTestSimulator({ now: () => 5_000 });
  const userId = 2 ** 52 - 1;
  expect(await say(userId, { text: "/start x", name: "Ada", username: "ada" })).toMatchObject({
    status: 201,
    body: { id: 1 },
  });
  await say(userId, { text: "/usr/bin", reply_to: 1, name: null });

  const [first, second] = (await call("getUpdates")).body.result.map((update) => update.message);
  expect(first).toEqual({
    message_id: 1,
    from: { id: userId, is_bot: false, first_name: "Ada", username: "ada", language_code: "en" },
    chat: { id: userId, type: "private", first_name: "Ada", username: "ada" },
    date: 5,
    text: "/start x",
    entities: [{ type: "bot_command", offset: 0, length: 6 }],
  });
  expect(second).toEqual({ ...first, message_id: 2, text: "/usr/bin", entities: undefined, reply_to_message: first });
});

test("a block is reported once, and writing again lifts it first", async () => {
  const { say, call } = await startTestSimulator();
  for (const action of [{ block: true }, { block: true }, { text: "back" }]) await say(7, action);
  const { result } = (await call("getUpdates")).body;
  const seen = result.map((update) => update.message?.text ?? update.my_chat_member.new_chat_member.status);
  expect(seen).toEqual(["kicked", "member", "back"]);
});

test("a person's messages are the bot's only, oldest first, and can be waited for", async () => {
  const { say, call, received } = await startTestSimulator();
  const waiting = received(7, "after=&wait=20");
  await say(7, { text: "hi" });
  await call("sendMessage", { chat_id: 7, text: "one" });
  expect(await waiting).toMatchObject([{ id: 2, text: "one" }]);
  await call("sendMessage", { chat_id: 7, text: "two" });
  expect(await received(7)).toMatchObject([{ text: "one" }, { text: "two" }]);
  expect(await received(7, "after=2")).toMatchObject([{ id: 3, text: "two" }]);
  expect(await received(7, "after=3&wait=0.01")).toEqual([]);
});

test("a new bot has its own chats, and goes by username, id or token", async () => {
  const { script, say, call } = await startTestSimulator();
  const { token, username } = (await script("POST", "/bots")).body;
  for (const bot of [username, `@${username}`, Number.parseInt(token, 10), token]) await say(7, { text: "hi", bot });
  expect((await call("getUpdates", {}, token)).body.result).toHaveLength(4);
  expect((await call("sendMessage", { chat_id: 7, text: "hello" })).body.description).toContain("chat not found");
});

test("revoking gives the same bot and queue a new token", async () => {
  const { script, say, call, sandboxBot } = await startTestSimulator();
  await say(7, { text: "hi" });
  const { token, username } = (await script("POST", `/bots/${sandboxBot.username}/revoke`)).body;
  expect([username, token.split(":")[0]]).toEqual([sandboxBot.username, sandboxBot.token.split(":")[0]]);
  expect((await call("getMe")).status).toBe(401);
  expect((await call("getUpdates", {}, token)).body.result).toHaveLength(1);
});

test.each([{}, { "content-type": "application/x-www-form-urlencoded" }])("JSON is read with %j", async (headers) => {
  const { url } = await startTestSimulator();
  const body = Buffer.from('{"text":"a=b&c"}');
  const response = await fetch(`${url}/people/7/messages`, { method: "POST", headers, body });
  expect(await response.json()).toMatchObject({ text: "a=b&c" });
});

test.each([
  ["POST /people/ada/messages", '{"text":"a"}', 400, '"user_id" must be a whole number'],
  ["POST /people/7/messages", "text=a", 400, "The body must be JSON"],
  ["POST /people/7/messages", "[]", 400, "must be a JSON object"],
  ["POST /people/7/messages", "", 400, "exactly one of: text, block"],
  ["POST /people/7/messages", '{"text":"a","block":true}', 400, "exactly one of"],
  ["POST /people/7/messages", '{"txt":"a"}', 400, '"txt" is not a known field'],
  ["POST /people/7/messages", '{"text":" "}', 400, "must not be blank"],
  ["POST /people/7/messages", JSON.stringify({ text: "a".repeat(4097) }), 400, "at most 4096"],
  ["POST /people/7/messages", '{"text":"a","reply_to":1}', 400, "a message in this chat"],
  ["POST /people/7/messages", '{"text":"a","bot":"nobody_bot"}', 404, "No bot has that"],
  ["GET /people/7/messages?wait=soon", undefined, 400, '"wait" must be a number of seconds'],
  ["POST /bots", '{"username":"Switchboard_Sandbox_Bot"}', 409, "is taken"],
  ["POST /bots", '{"username":"people"}', 400, 'end in "bot"'],
  ["POST /faults", "{}", 400, '"mode" is required'],
  ["POST /faults", '{"mode":"fail","method":"sendMesage"}', 400, '"method" must be one of'],
  ["POST /faults", '{"mode":"hang","status":500}', 400, 'only with the modes "fail"'],
  ["POST /faults", '{"mode":"fail","status":500,"retry_after":1}', 400, "only with the status 429"],
  ["PUT /bots", undefined, 404, "no PUT route"],
])("%s (%#) says what is wrong", async (route, body, status, message) => {
  const { url } = await startTestSimulator();
  const [method, path] = route.split(" ");
  const response = await fetch(url + path, { method, body });
  expect((await response.json()).error.message).toContain(message);
  expect(response.status).toBe(status);
});
