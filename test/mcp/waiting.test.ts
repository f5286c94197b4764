import { expect, test, vi } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { eventually, extraApi } from "../support/spec.ts";
import { connect, post, textsOf, toolCall } from "./support.ts";

const cluster = useCluster();
const received = { type: "message.received", wait: 0 };

async function say({ app, person }, text) {
  await person.say(text);
  return app.nextEvent("message.received", ({ data }) => data.message.content.text === text);
}

/** Another api. A call's last act is to ask Redis whether it was cancelled, which shows that it has ended. */
async function watchedApi() {
  const api = await extraApi(cluster);
  const asks = vi.spyOn(api.runtime.redis, "del");
  const ended = () => asks.mock.calls.filter(([name]) => String(name).includes("mcp-cancelled")).length;
  return { ...api, url: api.runtime.config.baseUrl, ended };
}

/** Resolves once the key's first tool call is under way. */
const begun = ({ key }) =>
  eventually(
    () => cluster.sql`select from mcp_bookmarks b join api_keys k on k.id = key_id where last4 = ${key.slice(-4)}`,
  ).toHaveLength(1);

test("gives each event once, across processes, filters and the loss of Redis", async () => {
  const chat = await cluster.chat();
  const here = await connect(cluster.url, chat.app.key);
  const there = await connect((await watchedApi()).url, chat.app.key);
  await say(chat, "One");
  expect(textsOf(await here.call("wait_for_event", received))).toEqual(["One"]);
  await say(chat, "Two");
  await chat.app.outcome((await there.call("send_test_message", { content: "Out" })).id);
  expect(textsOf(await there.call("wait_for_event", { type: ["message.sent"] }))).toEqual(["Out"]);
  await cluster.emptyRedis();
  const { data } = await here.call("wait_for_event");
  expect(data.map(({ type, data }) => data.message?.content.text ?? type)).toEqual(["conversation.started", "Two"]);
  expect((await there.call("wait_for_event", { wait: 0 })).data).toEqual([]);
});

test("reads past whole pages that it has given under another filter", async () => {
  const chat = await cluster.chat();
  const mcp = await connect(cluster.url, chat.app.key);
  await mcp.call("wait_for_event");
  for (let index = 0; index < 21; index++) await chat.person.say(`Early ${index}`);
  await say(chat, "Last");
  expect((await mcp.call("wait_for_event", received)).has_more).toBe(true);
  expect(textsOf(await mcp.call("wait_for_event", { wait: 0 }))).toEqual(["Early 20", "Last"]);
});

test("`after` reads again or skips ahead, and later calls go on from the furthest", async () => {
  const chat = await cluster.chat();
  const mcp = await connect(cluster.url, chat.app.key);
  const one = await say(chat, "One");
  await say(chat, "Two");
  expect((await mcp.call("wait_for_event", { after: "now", wait: 0 })).data).toEqual([]);
  expect(textsOf(await mcp.call("wait_for_event", { after: one.id }))).toEqual(["Two"]);
  await say(chat, "Three");
  expect(textsOf(await mcp.call("wait_for_event"))).toEqual(["Three"]);
});

test.each([
  ["`again`", {}, { again: true }],
  ["the same `idempotency_key`", { idempotency_key: "k" }, { idempotency_key: "k" }],
])(
  "a lost answer comes again to a call with %s, at any process, and the next call moves on",
  async (_, first, repeat) => {
    const chat = await cluster.chat();
    const here = await connect(cluster.url, chat.app.key);
    const there = await connect((await watchedApi()).url, chat.app.key);
    await say(chat, "One");
    const lost = await here.call("wait_for_event", { ...received, ...first });
    await say(chat, "Two");
    for (const mcp of [there, here]) expect(await mcp.call("wait_for_event", { ...received, ...repeat })).toEqual(lost);
    expect([textsOf(lost), textsOf(await here.call("wait_for_event", received))]).toEqual([["One"], ["Two"]]);
  },
);

test("a request that is sent again gets its answer again, but a script that keeps to one id moves on", async () => {
  const chat = await cluster.chat();
  async function call(id) {
    const response = await post(cluster.url, chat.app.key, { ...toolCall("wait_for_event", received), id });
    return textsOf((await response.json()).result.structuredContent);
  }
  await say(chat, "One");
  expect([await call(1), await call(1)]).toEqual([["One"], []]);
  await say(chat, "Two");
  expect([await call(2), await call(2), await call(2)]).toEqual([["Two"], ["Two"], []]);
});

test("a call ends when its client hangs up, and takes no event with it", async () => {
  const chat = await cluster.chat();
  const api = await watchedApi();
  const hangUp = new AbortController();
  const call = post(api.url, chat.app.key, toolCall("wait_for_event", { ...received, wait: 50 }), hangUp.signal);
  await begun(chat.app);
  hangUp.abort();
  await expect(call).rejects.toThrow();
  await eventually(api.ended).toBe(1);
  await say(chat, "Kept");
  expect(textsOf(await (await connect(cluster.url, chat.app.key)).call("wait_for_event", received))).toEqual(["Kept"]);
});

test("a call that a 1.x client cancelled takes no event with it, though its request stays open", async () => {
  const chat = await cluster.chat();
  const answered = [];
  const mcp = await connect(cluster.url, chat.app.key, "1.x", async (url, init) => {
    const response = await fetch(url, init);
    answered.push(init.body && JSON.parse(init.body).method);
    return response;
  });
  const cancel = new AbortController();
  const params = { name: "wait_for_event", arguments: { ...received, wait: 50 } };
  const call = mcp.client.callTool(params, undefined, { signal: cancel.signal });
  await begun(chat.app);
  cancel.abort();
  await expect(call).rejects.toThrow();
  await eventually(() => answered).toContain("notifications/cancelled");
  await say(chat, "Kept");
  await eventually(() => answered).toContain("tools/call");
  expect(textsOf(await mcp.call("wait_for_event", received))).toEqual(["Kept"]);
});

test("a process that stops answers its waiting calls", async () => {
  const app = await cluster.sandboxApp();
  const api = await watchedApi();
  const waiting = (await connect(api.url, app.key)).call("wait_for_event", { wait: 50 });
  await begun(app);
  await api.stop();
  expect(await waiting).toEqual({ data: [], has_more: false });
});

test("a key starts shortly before its first call of any tool, however late it first waits", async () => {
  const chat = await cluster.chat();
  await say(chat, "Old");
  cluster.clock.advance({ minutes: 11 });
  await say(chat, "Recent");
  const mcp = await connect(cluster.url, chat.app.key);
  await mcp.call("whoami");
  await say(chat, "Between");
  cluster.clock.advance({ hours: 1 });
  expect(textsOf(await mcp.call("wait_for_event"))).toEqual(["Recent", "Between"]);
});

test("a bookmark that retention has overtaken goes on, and says so", async () => {
  const chat = await cluster.chat();
  const mcp = await connect(cluster.url, chat.app.key);
  await mcp.call("wait_for_event");
  const lost = await say(chat, "Lost");
  await cluster.sql`
    with gone as (delete from events where app_id = ${lost.app} returning *)
    insert into log_starts (app_id, livemode, seq, id) select app_id, livemode, seq, id from gone where id = ${lost.id}`;
  await say(chat, "Left");
  const answer = await mcp.call("wait_for_event");
  expect([textsOf(answer), answer.note]).toEqual([["Left"], expect.stringContaining("retention")]);
  expect(await mcp.call("wait_for_event", { wait: 0 })).toEqual({ data: [], has_more: false });
});
