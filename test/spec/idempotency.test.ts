import { describe, expect, onTestFinished, test } from "vitest";
import { ROUTES } from "../../apps/api/src/routes.ts";
import { useCluster } from "../support/cluster.ts";
import { formWith, png } from "../support/files.ts";
import { startReceiver, subscribe } from "../support/receiver.ts";
import {
  eventually,
  extraApi,
  extraRole,
  forbidden,
  invalid,
  refusal,
  start,
  tally,
  textsOf,
  times,
} from "../support/spec.ts";
import { turnsOf } from "../support/turns.ts";

// One test causes a 500 on purpose.
const cluster = useCluster({ env: { NEW_CONTACTS_PER_HOUR: "1", LOG_LEVEL: "silent" } });
const once = { "idempotency-key": "once" };
const conflict = (channel_code) => refusal(409, "idempotency_conflict", { channel_code });
const history = async (app, conversation) =>
  textsOf((await app.get(`/v1/conversations/${conversation}/messages`)).body.data);
const botBody = async () => ({ channel: "telegram", bot_token: (await cluster.newBot()).token });

function expectReplay(repeat, first) {
  expect(first.headers).not.toHaveProperty("idempotent-replayed");
  expect(repeat).toMatchObject({ status: first.status, text: first.text, headers: { "idempotent-replayed": "true" } });
}

function expectFresh(answer, status) {
  expect(answer.status).toBe(status);
  expect(answer.headers).not.toHaveProperty("idempotent-replayed");
}

describe("every POST", () => {
  async function delivered({ app, person }, answer = undefined, settings = {}) {
    const hook = await subscribe(app, answer, settings);
    await person.say("Hi");
    const { headers, event } = await hook.next();
    return { delivery: headers["service-delivery"], event: event.id };
  }

  /** For each route: its status, and the `{id}` and body of a request, given a `liveChat`. A form needs `another`. */
  const REPLAYED = {
    "/v1/device/token": [200, () => ({ body: { device_code: "fdc_unknown" } })],
    "/v1/senders": [201, async () => ({ body: await botBody() })],
    "/v1/conversations/{id}/messages": [202, ({ conversation }) => ({ id: conversation, body: { content: "Hi" } })],
    "/v1/conversations/{id}/messages/stream": [
      202,
      ({ conversation }) => ({ id: conversation, body: "A", another: "B" }),
    ],
    "/v1/messages": [202, ({ sender }) => ({ body: { sender: sender.id, to: { address: "7" }, content: "Hi" } })],
    "/v1/conversations/{id}/typing": [200, ({ conversation }) => ({ id: conversation, body: { state: "on" } })],
    "/v1/conversations/{id}/read": [200, ({ conversation }) => ({ id: conversation })],
    "/v1/files": [201, () => ({ body: formWith(png()), another: formWith(png({ width: 9 })) })],
    "/v1/events/{id}/replay": [201, async (chat) => ({ id: (await delivered(chat)).event })],
    "/v1/webhook_deliveries/{id}/retry": [200, async (chat) => ({ id: (await delivered(chat)).delivery })],
    "/v1/webhook_deliveries/{id}/skip": [200, async (chat) => ({ id: (await delivered(chat)).delivery })],
    "/v1/webhook_deliveries/{id}/ack": [
      200,
      async (chat) => ({
        id: (await delivered(chat, () => 202, { ack_timeout_seconds: 60 })).delivery,
        body: { reply: "Hi" },
      }),
    ],
    "/v1/broadcasts": [
      202,
      ({ sender, contact }) => ({ body: { sender: sender.id, to: [{ contact }], content: "Hi" } }),
    ],
    "/v1/turns/claim": [200, () => ({ body: { merge_window_ms: 0 } })],
    "/v1/turns/{id}/answer": [200, async ({ app }) => ({ id: (await turnsOf(app).next()).id, body: { reply: "Hi" } })],
    "/v1/turns/{id}/extend": [200, async ({ app }) => ({ id: (await turnsOf(app).next()).id })],
    "/v1/turns/{id}/release": [200, async ({ app }) => ({ id: (await turnsOf(app).next()).id })],
    "/v1/templates": [
      422,
      ({ sender }) => ({ body: { sender: sender.id, name: "a", language: "en", components: [{ text: "Hi" }] } }),
    ],
  };
  const SECRET = {
    "/v1/sandbox/keys": [201, () => ({})],
    "/v1/invites": [201, ({ sender }) => ({ body: { sender: sender.id, external_id: "user-1" } })],
    "/v1/device/authorizations": [201, () => ({})],
    "/v1/webhook_endpoints": [201, async () => ({ body: { url: (await startReceiver()).url } })],
    "/v1/webhook_endpoints/{id}/rotate_secret": [200, async ({ app }) => ({ id: (await subscribe(app)).endpoint.id })],
  };

  async function postTwice(route, [status, prepare]) {
    const chat = await cluster.liveChat();
    const { id, body, another = { ...body, another: 1 } } = await prepare(chat);
    const path = route.replace("{id}", id);
    // The routes that take no key share their network's idempotency keys.
    const once = { "idempotency-key": route };
    const [first, repeat] = [await chat.app.post(path, body, once), await chat.app.post(path, body, once)];
    expect(first.status).toBe(status);
    expect(await chat.app.post(path, another, once)).toMatchObject(conflict("body_mismatch"));
    return { first, repeat };
  }

  test("is listed here", () => {
    const posts = ROUTES.filter(({ method }) => method === "POST").map(({ path }) => path);
    expect(Object.keys({ ...REPLAYED, ...SECRET }).sort()).toEqual(posts.sort());
  });

  test.each(Object.entries(REPLAYED))("%s replays its first answer", async (route, how) => {
    const { first, repeat } = await postTwice(route, how);
    expectReplay(repeat, first);
  });

  test.each(Object.entries(SECRET))("%s does not keep its secret", async (route, how) => {
    expect((await postTwice(route, how)).repeat).toMatchObject(conflict("secret_not_kept"));
  });
});

test("a repeat gets the first answer even after the message has gone, and sends nothing", async () => {
  const { app, person, conversation } = await cluster.chat();
  const first = await app.send(conversation, "A", {}, once);
  await app.outcome(first.body.id);
  expectReplay(await app.send(conversation, "A", {}, once), first);
  await app.send(conversation, "B");
  expect(await person.nextTexts(2)).toEqual(["A", "B"]);
});

test("a repeat is compared as parsed JSON", async () => {
  const { app, conversation } = await cluster.chat();
  const post = (body) => app.post(`/v1/conversations/${conversation}/messages`, body, once);
  const first = await post('{"content":"é","metadata":{"a":"1","b":"2"}}');
  expectReplay(await post('\uFEFF{ "metadata": {"b": "2", "a": "1"},\n "content": "\\u00e9" }'), first);
  expect(await post('{"content":"é","metadata":{"a":"2","b":"1"}}')).toMatchObject(conflict("body_mismatch"));
});

test("the same key on another path is a mismatch", async () => {
  const { app, conversation } = await cluster.chat();
  const other = await cluster.join(app);
  await app.send(conversation, "Hi", {}, once);
  expect(await app.send(other.conversation, "Hi", {}, once)).toMatchObject(conflict("body_mismatch"));
  expect(await app.post("/v1/senders", await botBody(), once)).toMatchObject(conflict("body_mismatch"));
  expect(await history(app, other.conversation)).toEqual([]);
});

test("a repeat of a running request is told to wait, and runs once that has come to nothing", async () => {
  const { id, live } = await cluster.operatorApp();
  const body = await botBody();
  await cluster.fault({ bot: body.bot_token, method: "getMe", mode: "hang" });
  const leaving = new AbortController();
  const headers = { ...once, authorization: `Bearer ${live.key}` };
  fetch(`${cluster.url}/v1/senders`, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
    signal: leaving.signal,
  }).catch(() => {});
  await eventually(() => cluster.sql`select from idempotency_records where app_id = ${id}`).toHaveLength(1);
  expect(await live.post("/v1/senders", body, once)).toMatchObject(
    refusal(409, "idempotency_conflict", { channel_code: "in_progress", retry_after: expect.any(Number) }),
  );
  leaving.abort();
  await cluster.clearFaults();
  await eventually(async () => (await live.post("/v1/senders", body, once)).status).toBe(201);
});

test("a key is 1 to 255 characters", async () => {
  const { app, conversation } = await cluster.chat();
  const send = (length) => app.send(conversation, "Hi", {}, { "idempotency-key": "k".repeat(length) });
  for (const length of [1, 255]) expectFresh(await send(length), 202);
  for (const length of [0, 256]) expect(await send(length)).toMatchObject(invalid("Idempotency-Key"));
});

test("keys are kept per app and mode", async () => {
  const live = await cluster.liveChat();
  const sameApp = { app: live.owner.test, ...(await cluster.join(live.owner.test)) };
  for (const { app, conversation } of [live, sameApp, await cluster.chat()]) {
    expectFresh(await app.send(conversation, "Hi", {}, once), 202);
  }
});

test("keys are kept for 24 hours", async () => {
  const { app, conversation } = await cluster.liveChat();
  const body = await botBody();
  const both = () =>
    Promise.all([app.send(conversation, "Hi", {}, once), app.post("/v1/senders", body, { "idempotency-key": "bot" })]);
  const first = await both();
  cluster.clock.advance({ hours: 24, minutes: -1 });
  for (const [index, repeat] of (await both()).entries()) expectReplay(repeat, first[index]);
  cluster.clock.advance({ minutes: 1 });
  const [sent, connected] = await both();
  expectFresh(sent, 202);
  expectFresh(connected, 200);
  expectReplay((await both())[0], sent);
});

describe("refusals", () => {
  test("a 400 is kept", async () => {
    const { app, conversation } = await cluster.chat();
    const first = await app.send(conversation, 42, {}, once);
    expect(first).toMatchObject(invalid("content"));
    expectReplay(await app.send(conversation, 42, {}, once), first);
    expect(await app.send(conversation, "Hi", {}, once)).toMatchObject(conflict("body_mismatch"));
  });

  test("the gate's 403 is kept after its cause has gone", async () => {
    const { app, conversation, sender, bot } = await cluster.liveChat();
    await app.delete(`/v1/senders/${sender.id}`);
    const first = await app.send(conversation, "Hi", {}, once);
    expect(first).toMatchObject(forbidden("sender_banned"));
    await app.post("/v1/senders", { channel: "telegram", bot_token: bot.token });
    expectReplay(await app.send(conversation, "Hi", {}, once), first);
  });

  test("a 429 is not kept", async () => {
    const live = await cluster.liveApp();
    await start(live);
    expect((await start(live, 7, "Hi", once)).status).toBe(429);
    cluster.clock.advance({ hours: 1 });
    expectFresh(await start(live, 7, "Hi", once), 202);
  });

  test("a 502 is not kept", async () => {
    const { live } = await cluster.operatorApp();
    const body = await botBody();
    await cluster.fault({ bot: body.bot_token, method: "getMe", mode: "fail" });
    expect(await live.post("/v1/senders", body, once)).toMatchObject(refusal(502, "channel_error"));
    expectFresh(await live.post("/v1/senders", body, once), 201);
  });

  test("a 500 is not kept, and tells nothing of its cause", async () => {
    const { app, conversation } = await cluster.chat();
    const mend = async () => void (await cluster.sql`alter table messages drop constraint if exists broken`);
    await cluster.sql`alter table messages add constraint broken check (content::text not like '%Boom%') not valid`;
    onTestFinished(mend);
    const first = await app.send(conversation, "Boom", {}, once);
    expect(first).toMatchObject(refusal(500, "api_error"));
    expect(first.text).not.toContain("broken");
    await mend();
    expectFresh(await app.send(conversation, "Boom", {}, once), 202);
  });
});

describe("repeats at the same moment, through two apis and two gates", () => {
  async function spread(app) {
    await extraRole(cluster, "gate");
    const clients = [app, (await extraApi(cluster)).client(app.key)];
    return (count, request) => times(count, (index) => request(clients[index % 2], index));
  }

  test("send one message", async () => {
    const { app, conversation } = await cluster.chat();
    const race = await spread(app);
    for (const text of ["A", "B", "C"]) {
      const answers = await race(12, (client) => client.send(conversation, text, {}, { "idempotency-key": text }));
      expect(tally(answers)).toEqual({ 202: 12 });
      expect(new Set(answers.map(({ body }) => body.id)).size).toBe(1);
      expect(answers.filter(({ headers }) => !headers["idempotent-replayed"])).toHaveLength(1);
    }
    expect(await history(app, conversation)).toEqual(["C", "B", "A"]);
  });

  test("let one of several bodies win", async () => {
    const { app, conversation } = await cluster.chat();
    const answers = await (await spread(app))(12, (client, index) => client.send(conversation, `${index}`, {}, once));
    expect(tally(answers)).toEqual({ 202: 1, 409: 11 });
    expect(await history(app, conversation)).toHaveLength(1);
  });

  test("create one resource", async () => {
    const { live } = await cluster.operatorApp();
    const { url } = await startReceiver();
    const answers = await (await spread(live))(12, (client) => client.post("/v1/webhook_endpoints", { url }, once));
    expect(tally(answers)).toEqual({ 201: 1, 409: 11 });
    expect((await live.get("/v1/webhook_endpoints")).body.data).toHaveLength(1);
  });
});
