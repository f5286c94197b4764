import { PassThrough } from "node:stream";
import { closeMarkdown } from "@switchboard/channels/text/close-markdown";
import { expect, onTestFinished, test } from "vitest";
import { Tail } from "../../apps/api/src/messages/streamed/tail.ts";
import { Switchboard } from "../../packages/client/src/index.ts";
import { useCluster } from "../support/cluster.ts";
import { eventually, extraApi, invalid, refusal } from "../support/spec.ts";

const cluster = useCluster({
  env: { WHATSAPP_ENABLED: "true", SHUTDOWN_GRACE_SECONDS: "10" },
  timing: { draftEveryMs: 40 },
});
const pathOf = (conversation, query = "") => `/v1/conversations/${conversation}/messages/stream?${query}`;

/** A request whose body the test writes. */
function begin({ app, conversation }, first, { query = "", headers = {}, url = cluster.url } = {}) {
  const body = new PassThrough();
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  body.write(first);
  const init = { method: "POST", body, duplex: "half", signal: leaving.signal };
  const answer = fetch(url + pathOf(conversation, query), {
    ...init,
    headers: { authorization: `Bearer ${app.key}`, ...headers },
  }).then(
    async (it) => ({ status: it.status, headers: Object.fromEntries(it.headers), body: await it.json() }),
    (error) => error,
  );
  const end = (last = "") => body.end(last) && answer;
  return { write: (piece) => body.write(piece), end, answer, leave: () => leaving.abort() };
}

async function seen(person, matches) {
  let state = await person.chat();
  while (!matches(state)) state = await person.chat(`wait=20&version=${state.version}`);
  return state;
}
const draftOf = async ({ person }, end) => (await seen(person, ({ draft }) => draft?.text.endsWith(end))).draft;
const outbound = async ({ conversation }) =>
  cluster.sql`select from messages where conversation_id = ${conversation} and direction = 'out'`;
const lastInbound = async ({ app }) => (await app.nextEvent("message.received")).data.message.id;

test("a text grows as a draft, is stored only at its end, and arrives as one message", async () => {
  const chat = await cluster.liveChat();
  const reply_to = await lastInbound(chat);
  const query = `format=markdown&reply_to=${reply_to}&metadata={"turn":"1"}`;
  const pizza = Buffer.from("🍕");
  const stream = begin(chat, Buffer.concat([Buffer.from("A **big"), pizza.subarray(0, 2)]), { query });
  const first = await draftOf(chat, "big");
  expect(first).toMatchObject({ text: "A big", entities: [{ type: "bold", offset: 2, length: 3 }] });
  stream.write(Buffer.concat([pizza.subarray(2), Buffer.from("** at [Gino](https://exa")]));
  expect(await draftOf(chat, "Gino")).toMatchObject({ id: first.id, text: "A big🍕 at Gino" });
  expect(await outbound(chat)).toHaveLength(0);

  const content = { text: "A **big🍕** at [Gino](https://example.com)", format: "markdown" };
  expect(await stream.end("mple.com)")).toMatchObject({
    status: 202,
    body: { content, reply_to, metadata: { turn: "1" } },
  });
  expect((await chat.person.next()).text).toBe("A big🍕 at Gino");
  expect((await chat.person.chat()).draft).toBeUndefined();
});

test("a long text shows its end, still within its code block, and is split", async () => {
  const chat = await cluster.liveChat();
  const stream = begin(chat, `\`\`\`\n${"a = b ** c\n".repeat(600)}last`, { query: "format=markdown" });
  const draft = await draftOf(chat, "last");
  expect(draft).toMatchObject({ text: expect.stringMatching(/^…\s+a = b/), entities: [{ type: "pre" }] });
  const { status, body } = await stream.end();
  expect(status).toBe(202);
  await chat.app.outcome(body.id);
  expect(await chat.person.received()).toHaveLength(2);
});

test("the message waits for a slow draft, which would otherwise land after it", async () => {
  const chat = await cluster.liveChat();
  await cluster.fault({ bot: chat.bot.token, method: "sendMessageDraft", mode: "delay", seconds: 0.4 });
  const stream = begin(chat, "Slow");
  await eventually(cluster.faultsLeft).toBe(0);
  await stream.end();
  await chat.person.next();
  const { chat_actions, draft } = await chat.person.chat();
  expect([chat_actions, draft]).toEqual([1, undefined]);
});

test("a 429 rests the drafts, and not the message", async () => {
  const chat = await cluster.liveChat();
  await cluster.fault({ bot: chat.bot.token, method: "sendMessageDraft", mode: "fail", status: 429, retry_after: 600 });
  const stream = begin(chat, "One");
  await eventually(cluster.faultsLeft).toBe(0);
  const key = cluster.runtime.redisKey(`draft-turn:${chat.sender.id}:${chat.conversation}`);
  await eventually(() => cluster.runtime.redis.ttl(key)).toBeGreaterThan(500);
  await stream.end(" two");
  expect((await chat.person.next()).text).toBe("One two");
});

test.each([
  ["superseded", 409, "outside_window", ({ person }) => person.say("No, wait")],
  [
    "human_in_control",
    403,
    "permission",
    (it) => it.app.patch(`/v1/conversations/${it.conversation}`, { control: "human" }),
  ],
])("%s ends the request while its body is open", async (channel_code, status, type, interrupt) => {
  const chat = await cluster.liveChat();
  const stream = begin(chat, "Well", { query: `if_latest=${await lastInbound(chat)}` });
  await draftOf(chat, "Well");
  await interrupt(chat);
  expect(await stream.answer).toMatchObject(refusal(status, type, { channel_code }));
  expect(await outbound(chat)).toHaveLength(0);
});

test.each(["lineChat", "numberChat"])("a %s shows typing instead", async (kind) => {
  const chat = await cluster[kind]();
  const stream = begin(chat, "One");
  await seen(chat.person, ({ typing }) => typing);
  await stream.end(" two");
  expect((await chat.person.next()).text).toBe("One two");
  expect((await chat.person.chat()).typing).toBe(false);
});

test("a bad body or option is explained, and leaves no message", async () => {
  const chat = await cluster.liveChat();
  const post = (body, query = "", headers = {}) => chat.app.post(pathOf(chat.conversation, query), body, headers);
  const because = (words) => refusal(400, "invalid_request", { message: expect.stringContaining(words) });
  expect(await post("")).toMatchObject(because("empty"));
  expect(await post(" \n")).toMatchObject(because("empty"));
  expect(await post(Buffer.from("a🍕").subarray(0, 3))).toMatchObject(because("UTF-8"));
  expect(await post('{"content":"Hi"}', "", { "content-type": "application/json" })).toMatchObject(
    because("plain text"),
  );
  expect(await begin(chat, Buffer.from([97, 255])).answer).toMatchObject(because("UTF-8"));
  expect(await begin(chat, "a".repeat(100_001)).answer).toMatchObject(because("100000 characters"));
  expect(await post("Hi", "if_lastest=1")).toMatchObject(invalid("if_lastest"));
  expect(await post("Hi", "metadata=a")).toMatchObject(invalid("metadata"));
  expect(await post("Hi", 'metadata={"a":1}')).toMatchObject(invalid("metadata.a"));

  const hasty = await extraApi(cluster);
  hasty.runtime.timing.textStallMs = 100;
  expect(await begin(chat, "Hm", { url: hasty.runtime.config.baseUrl }).answer).toMatchObject(
    because("brought nothing"),
  );
  hasty.runtime.timing.textStallMs = 60_000;
  const broken = begin(chat, "Half", { url: hasty.runtime.config.baseUrl });
  await draftOf(chat, "Half");
  broken.leave();
  await hasty.stop();
  expect(await outbound(chat)).toHaveLength(0);
});

test("a stopping api lets a stream finish", async () => {
  const [chat, api] = [await cluster.liveChat(), await extraApi(cluster)];
  const stream = begin(chat, "One", { url: api.runtime.config.baseUrl });
  await draftOf(chat, "One");
  const stopped = api.stop();
  stream.write(" two");
  await draftOf(chat, "two");
  expect((await stream.end()).status).toBe(202);
  await stopped;
});

test("the SDK repeats a stream whose answer was lost, and the repeat shows and sends nothing", async () => {
  const chat = await cluster.liveChat();
  let attempts = 0;
  async function lossy(url, init) {
    const response = await fetch(url, init);
    if (attempts++ > 0) return response;
    await chat.person.next();
    await chat.person.say("Thanks");
    await chat.app.nextEvent("message.received", ({ data }) => data.message.content.text === "Thanks");
    throw new Error("Lost");
  }
  async function* pieces() {
    yield "One \ud83c";
    await draftOf(chat, "One");
    yield "\udf55";
  }
  const sb = new Switchboard({ url: cluster.url, key: chat.app.key, fetch: lossy });
  const options = { if_latest: await lastInbound(chat), metadata: { a: "b" } };
  const message = await sb.messages.stream(chat.conversation, pieces(), options);
  expect(message).toMatchObject({ content: { text: "One 🍕" }, metadata: { a: "b" } });
  expect([attempts, (await outbound(chat)).length, (await chat.person.chat()).draft]).toEqual([2, 1, undefined]);
});

test("the SDK stops the writer on a refusal, and sends nothing of a writer that throws", async () => {
  const chat = await cluster.liveChat();
  const sb = new Switchboard({ url: cluster.url, key: chat.app.key });
  const fault = new Error("The model broke");
  async function* failing() {
    yield "Half";
    await draftOf(chat, "Half");
    throw fault;
  }
  await expect(sb.messages.stream(chat.conversation, failing())).rejects.toBe(fault);

  const model = new PassThrough({ encoding: "utf8" });
  model.write("More");
  const refused = sb.messages.stream(`conv_${"0".repeat(26)}`, model);
  await expect(refused).rejects.toMatchObject({ type: "not_found" });
  model.write("and more");
  await eventually(() => model.destroyed).toBe(true);
  const stranger = new Switchboard({ url: cluster.url, key: "fk_test_unknown" });
  await expect(stranger.messages.stream(chat.conversation, ["Hi"])).rejects.toMatchObject({ type: "authentication" });
  expect(await outbound(chat)).toHaveLength(0);
});

test.each([
  ["a **", "a"],
  ["a `co", "a `co`"],
  ["Title\n-", "Title\n"],
  ["```js\na **b", "```js\na **b"],
  ["```js\na\n``", "```js\na\n"],
  ["```js\na\n```\n*b", "```js\na\n```\n*b*"],
  ["snake_case 2 * 3", "snake_case 2 * 3"],
])("half-written %j shows as %j", (source, closed) => expect(closeMarkdown(source)).toBe(closed));

test("a tail stays short and whole, and forgets a fence that has closed", () => {
  const tail = new Tail(true);
  tail.add("```\ncode\n```\n");
  for (let step = 0; step < 100; step++) {
    tail.add("🍕".repeat(250) + "a".repeat(step % 3));
    expect(tail.read().isWellFormed() && tail.read().length < 3600).toBe(true);
  }
  expect(tail.read()).not.toContain("`");
});
