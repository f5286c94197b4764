import { describe, expect, test } from "vitest";
import { startTestSimulator } from "../testing/over-http.ts";

async function startWithChat(options = {}) {
  const simulator = await startTestSimulator(options);
  await simulator.say(7, { text: "hi" });
  const send = (chat_id = 7, token = undefined) => simulator.call("sendMessage", { chat_id, text: "hello" }, token);
  return { ...simulator, send, sendUrl: `${simulator.url}/bot${simulator.sandboxBot.token}/sendMessage` };
}

test("parameters may come as JSON, a form, a query string or multipart", async () => {
  const { sendUrl, received } = await startWithChat();
  const entities = [{ type: "bold", offset: 0, length: 2 }];
  const fields = { chat_id: "7", text: "🎉 a+b & 100%", entities: JSON.stringify(entities) };
  const multipart = new FormData();
  for (const [name, value] of Object.entries(fields)) multipart.set(name, value);

  const headers = { "content-type": "application/json; charset=utf-8" };
  await fetch(sendUrl, { method: "POST", headers, body: JSON.stringify({ ...fields, chat_id: 7, entities }) });
  await fetch(sendUrl, { method: "POST", body: new URLSearchParams(fields) });
  await fetch(`${sendUrl}?${new URLSearchParams(fields)}`);
  await fetch(sendUrl, { method: "POST", body: multipart });
  expect(await received(7)).toMatchObject(Array(4).fill({ text: fields.text, entities }));
});

test.each([
  ["application/json", "{", 400, "Bad Request: can't parse JSON object"],
  ["application/json", '{"chat_id":7,"text":"\\ud83c"}', 400, "Bad Request: strings must be encoded in UTF-8"],
  ["application/x-www-form-urlencoded", "chat_id=7&text=%FF", 400, "Bad Request: strings must be encoded in UTF-8"],
  ["multipart/form-data; boundary=x", "nonsense", 400, "Bad Request: can't parse multipart/form-data"],
  ["text/plain", '{"chat_id":7,"text":"a"}', 400, "Bad Request: message text is empty"],
  ["application/json", " ".repeat(2 ** 20 + 1), 413, "Request Entity Too Large"],
])("a bad %s body (%#) is refused in the Bot API's form", async (type, body, error_code, description) => {
  const { sendUrl } = await startWithChat();
  const response = await fetch(sendUrl, { method: "POST", headers: { "content-type": type }, body });
  expect([response.status, await response.json()]).toEqual([error_code, { ok: false, error_code, description }]);
});

test("getMe describes the bot, under a name in any case", async () => {
  const { call, sandboxBot } = await startTestSimulator();
  const result = { id: Number.parseInt(sandboxBot.token, 10), is_bot: true, username: "switchboard_sandbox_bot" };
  expect((await call("GETME")).body).toMatchObject({ ok: true, result });
});

test("bad tokens and unknown methods get Telegram's answers", async () => {
  const { call, sandboxBot } = await startTestSimulator();
  for (const [token, method, error_code, description] of [
    [`${sandboxBot.token}x`, "getMe", 401, "Unauthorized"],
    ["123:abc", "getMe", 401, "Unauthorized"],
    ["0123:abc", "getMe", 401, "Unauthorized: invalid token specified"],
    [`123:${"a".repeat(200)}`, "getMe", 401, "Unauthorized: invalid token specified"],
    ["nocolon", "getMe", 404, "Not Found"],
    ["", "getMe", 404, "Not Found"],
    [sandboxBot.token, "get/Me", 404, "Not Found"],
    [sandboxBot.token, "constructor", 404, "Not Found: method not found"],
  ]) {
    expect(await call(method, {}, token)).toMatchObject({
      status: error_code,
      body: { ok: false, error_code, description },
    });
  }
});

describe("flood limits", () => {
  async function statusesOf(count, call) {
    const statuses = [];
    for (let index = 0; index < count; index++) statuses.push((await call(index)).status);
    return statuses;
  }

  test("are off by default", async () => {
    const { send } = await startWithChat({ now: () => 0 });
    expect(await statusesOf(35, () => send())).toEqual(Array(35).fill(200));
  });

  test("by default a chat takes a short burst, and then one a second", async () => {
    let now = 0;
    const { send } = await startWithChat({ floodLimits: undefined, now: () => now });
    expect(await statusesOf(5, () => send())).toEqual(Array(5).fill(200));
    const { status, headers, body } = await send();
    expect([status, headers.get("retry-after")]).toEqual([429, "1"]);
    expect(body).toMatchObject({ description: "Too Many Requests: retry after 1", parameters: { retry_after: 1 } });
    now = 999;
    expect((await send()).status).toBe(429);
    now = 1_000;
    expect(await statusesOf(2, () => send())).toEqual([200, 429]);
  });

  test("a bot sends 30 a second over all chats", async () => {
    const { say, send } = await startWithChat({ floodLimits: true, now: () => 0 });
    await statusesOf(31, (index) => say(100 + index, { text: "hi" }));
    expect(await statusesOf(31, (index) => send(100 + index))).toEqual([...Array(30).fill(200), 429]);
  });

  test("20 new tokens pass in a minute, wrong ones included, and known ones are not held up", async () => {
    const { call } = await startTestSimulator({ floodLimits: true, now: () => 0 });
    await call("getMe");
    expect(await statusesOf(20, () => call("getMe", {}, "1:wrong"))).toEqual([...Array(19).fill(401), 429]);
    expect((await call("getMe")).status).toBe(200);
  });
});

describe("faults", () => {
  test.each([
    [{}, { error_code: 500, description: "Internal Server Error" }],
    [{ status: 502 }, { error_code: 502, description: "Bad Gateway" }],
    [{ status: 403, description: "Forbidden: user is deactivated" }, { description: "Forbidden: user is deactivated" }],
    [{ retry_after: 20 }, { error_code: 429, parameters: { retry_after: 20 } }],
  ])("fail with %j answers once and applies nothing", async (failure, answer) => {
    const { script, send, received } = await startWithChat();
    await script("POST", "/faults", { mode: "fail", ...failure });
    expect((await send()).body).toMatchObject(answer);
    expect(await received(7)).toEqual([]);
    expect((await send()).status).toBe(200);
  });

  test("hit only their bot, method and person, as often as they count", async () => {
    const { script, say, call, send } = await startWithChat();
    const { token } = (await script("POST", "/bots")).body;
    await say(7, { text: "hi", bot: token });
    await say(8, { text: "hi" });
    await script("POST", "/faults", { mode: "fail", method: "sendMessage", user_id: 7, count: 2 });
    const spared = [await call("getMe", { chat_id: 7 }), await send(8), await send(7, token)];
    expect(spared.map(({ status }) => status)).toEqual([200, 200, 200]);
    expect([await send(), await send(), await send()].map(({ status }) => status)).toEqual([500, 500, 200]);
  });

  test("hang never answers and applies nothing", async () => {
    const { script, send, received, stop } = await startWithChat();
    await script("POST", "/faults", { mode: "hang" });
    const sends = [send(), send()];
    const outcomes = Promise.allSettled(sends);
    await Promise.race(sends);
    expect(await received(7)).toHaveLength(1);
    await stop();
    expect((await outcomes).map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  });

  test("lose_answer applies the call and resets the connection", async () => {
    const { script, send, received } = await startWithChat();
    await script("POST", "/faults", { mode: "lose_answer" });
    await expect(send()).rejects.toMatchObject({ cause: { code: "ECONNRESET" } });
    expect(await received(7)).toMatchObject([{ text: "hello" }]);
  });

  test("can be cleared", async () => {
    const { script, send } = await startWithChat();
    await script("POST", "/faults", { mode: "fail", count: 100 });
    await script("DELETE", "/faults");
    expect((await send()).status).toBe(200);
  });
});
