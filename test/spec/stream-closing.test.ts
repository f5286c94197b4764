import { describe, expect, onTestFinished, test, vi } from "vitest";
import { appendCopies } from "../support/bulk-events.ts";
import { useCluster } from "../support/cluster.ts";
import { acceptedTexts, hear, textOf } from "../support/deliveries.ts";
import { startApiBehindProxy } from "../support/other-api.ts";
import { extraApi } from "../support/spec.ts";

const numbered = (count) => Array.from({ length: count }, (_, index) => `${index}`);
const patiently = { timeout: 20_000 };

/** The stream gets one error frame with the usual body, and closes with `code` and a reason. */
async function expectRefusal(stream, code, error) {
  expect(await stream.closed).toEqual({ code, reason: expect.stringMatching(/\w/) });
  const usual = {
    message: expect.any(String),
    hint: expect.any(String),
    doc_url: expect.stringContaining(`/docs/errors/${error.type}`),
    request_id: expect.stringMatching(/^req_/),
  };
  expect(stream.frames.all).toMatchObject([{ type: "error", error: { ...usual, ...error } }]);
}

/** Whether the stream answers a frame, which a refused one does not. */
async function isServed(stream) {
  stream.send({ ref: "probe" });
  return Promise.race([stream.answer("probe").then(() => true), stream.closed.then(() => false)]);
}

describe("close codes", () => {
  const cluster = useCluster();

  test("4400 for a bad `after`, `type` or version", async () => {
    const { test: app } = await cluster.operatorApp();
    const foreign = await (await cluster.chat()).app.lastEventId();
    for (const [query, param] of [
      ["after=yesterday", "after"],
      [`after=${"e".repeat(65)}`, "after"],
      [`after=${foreign}`, "after"],
      ["type=message.exploded", "type"],
      ["type=message.sent&".repeat(21), "type"],
    ]) {
      await expectRefusal(await app.stream(query), 4400, { type: "invalid_request", param });
    }
    const dated = await app.stream("", { headers: { "service-version": "1999-01-01" } });
    await expectRefusal(dated, 4400, { type: "invalid_request", param: "Service-Version" });
  });

  test("4401 for a missing, malformed, unknown or expired key", async () => {
    const app = await cluster.sandboxApp();
    for (const key of [undefined, `"${app.key}"`, `${app.key}x`]) {
      await expectRefusal(await cluster.client(key).stream(), 4401, { type: "authentication" });
    }
    cluster.clock.advance({ days: 7 });
    const inBrowser = await cluster.client().stream("", { protocols: ["svc", `svc.key.${app.key}`] });
    await expectRefusal(inBrowser, 4401, { type: "authentication", channel_code: "sandbox_key_expired" });
  });

  test("4401 for a frame sent after its key was revoked, which sends nothing", async () => {
    const { app, conversation } = await cluster.chat();
    // The api's own sweep for revoked keys must not close the stream before the frame arrives.
    const api = await extraApi(cluster, {}, { sweepMs: 3_600_000 });
    const stream = await api.client(app.key).stream();
    await cluster.sql`update api_keys set revoked_at = now() where id = ${(await app.get("/v1/app")).body.api_key.id}`;
    cluster.clock.advance({ minutes: 1 });
    stream.send({ type: "send", ref: "r", conversation, content: "Hi" });
    await expectRefusal(stream, 4401, { type: "authentication" });
    expect(stream.frames.all[0].ref).toBe("r");
    expect(
      await cluster.sql`select from messages where conversation_id = ${conversation} and content->>'text' = 'Hi'`,
    ).toHaveLength(0);
  });

  test("4403 for a suspended app", async () => {
    const { id, test: app } = await cluster.operatorApp();
    await cluster.sql`update apps set status = 'suspended' where id = ${id}`;
    await expectRefusal(await app.stream(), 4403, { type: "permission", channel_code: "app_suspended" });
  });

  test("4429 for a key's 21st stream, counted over all api instances, until one closes", async () => {
    const { test: app, live } = await cluster.operatorApp();
    const elsewhere = (await extraApi(cluster)).client(app.key);
    const streams = [];
    for (let pair = 0; pair < 10; pair++) streams.push(await app.stream(), await elsewhere.stream());
    expect(await Promise.all(streams.map(isServed))).toEqual(Array(20).fill(true));
    for (const client of [app, elsewhere]) {
      await expectRefusal(await client.stream(), 4429, { type: "rate_limited", retry_after: expect.any(Number) });
    }
    expect(await isServed(await live.stream())).toBe(true);

    streams[0].socket.terminate();
    await vi.waitUntil(async () => isServed(await elsewhere.stream()), patiently);
    expect(await isServed(await app.stream())).toBe(false);
  });

  test("4429 for a key over its request limit", async () => {
    const api = await extraApi(cluster, { KEY_REQUESTS_PER_MINUTE: "1" });
    const app = api.client((await cluster.operatorApp()).test.key);
    await app.get("/v1/app");
    await expectRefusal(await app.stream(), 4429, { type: "rate_limited", retry_after: expect.any(Number) });
  });

  test("4500, with a time to wait, for a fault of the service's own", async () => {
    const api = await extraApi(cluster, { LOG_LEVEL: "silent" });
    const app = api.client((await cluster.operatorApp()).test.key);
    await cluster.sql`alter table api_keys rename to mislaid`;
    onTestFinished(async () => void (await cluster.sql`alter table mislaid rename to api_keys`));
    await expectRefusal(await app.stream(), 4500, { type: "api_error", retry_after: expect.any(Number) });
  });

  test("without Postgres, 1011 for an open stream and 4503 for a new one; the same `after` then misses nothing", async () => {
    const { app, person } = await cluster.chat();
    const api = await startApiBehindProxy(cluster);
    const client = api.client(app.key);
    const stream = await client.stream();
    await person.say("Before");
    const [{ id }] = await stream.untilEvents(1);

    api.cut();
    expect((await stream.closed).code).toBe(1011);
    await hear(app, person, "During");
    await expectRefusal(await client.stream(`after=${id}`), 4503, {
      type: "api_error",
      retry_after: expect.any(Number),
    });

    api.mend();
    await vi.waitUntil(async () => (await client.get("/v1/events")).status === 200, patiently);
    const resumed = await client.stream(`after=${id}`);
    await person.say("After");
    expect((await resumed.untilEvents(2)).map(textOf)).toEqual(["During", "After"]);
  });

  test("1012 after `reconnect` before a restart, with every frame in hand answered first", async () => {
    const { app, person, conversation } = await cluster.chat();
    const api = await extraApi(cluster, { SHUTDOWN_GRACE_SECONDS: "20" });
    const stream = await api.client(app.key).stream();
    await person.say("Hi");
    await stream.untilEvents(1);
    for (const text of numbered(15)) stream.send({ type: "send", ref: text, conversation, content: text });
    await stream.answer("0");
    await api.stop();
    expect((await stream.closed).code).toBe(1012);
    expect(stream.frames.all.at(-1)).toEqual({ type: "reconnect" });
    expect(stream.frames.all.filter(({ type }) => type === "ack").map(({ ref }) => ref)).toEqual(numbered(15));

    await person.say("Bye");
    const resumed = await app.stream(`after=${stream.events().at(-1).id}`);
    const seen = [...stream.events(), ...(await resumed.untilEvents(17 - stream.events().length))];
    expect(seen.map(({ id }) => id)).toEqual((await app.events()).slice(1).map(({ id }) => id));
  });

  test("1012 after `reconnect` for a reader 4 MiB behind, while another reader goes on", async () => {
    const { app, person } = await cluster.chat();
    const first = await hear(app, person, "Hi");
    const [slow, quick] = [await app.stream(), await app.stream()];
    slow.socket.pause();
    // Enough to fill the kernel's buffers as well.
    for (let count = 10; count <= 200; count += 10) {
      await appendCopies(cluster, first, Array(10).fill("x".repeat(100_000)));
      await quick.untilEvents(count);
    }
    slow.socket.resume();
    expect((await slow.closed).code).toBe(1012);
    expect(slow.frames.all.at(-1)).toEqual({ type: "reconnect" });
    const got = slow.events();
    expect(got.length * 100_000).toBeGreaterThan(4 * 2 ** 20);

    const resumed = await app.stream(`after=${got.at(-1).id}`);
    const ids = (events) => events.map(({ id }) => id);
    expect(ids([...got, ...(await resumed.untilEvents(200 - got.length))])).toEqual(ids(quick.events()));
    expect(await isServed(quick)).toBe(true);
  });
});

describe("a client that sends too fast", () => {
  const cluster = useCluster({ env: { TELEGRAM_SENDS_PER_SECOND: "1" } });

  test("is told when to try again by each refused frame, and keeps its stream", async () => {
    const { app, sender, conversation } = await cluster.liveChat();
    const stream = await app.stream();
    for (const text of numbered(30)) stream.send({ type: "send", ref: text, conversation, content: text });
    await stream.answer("29");
    const { error } = stream.frames.all.find(({ type }) => type === "error");
    expect(error).toMatchObject({ type: "rate_limited", retry_after: 1, sender: sender.id });
    cluster.clock.advance({ seconds: error.retry_after });
    stream.send({ type: "send", ref: "later", conversation, content: "later" });
    expect((await stream.answer("later")).type).toBe("ack");
  });

  test("is closed with 1008 if it goes on, and the frames that got no answer are not sent", async () => {
    const { app, conversation } = await cluster.liveChat();
    const api = await extraApi(cluster, { KEY_REQUESTS_PER_MINUTE: "1" });
    cluster.clock.advance({ minutes: 1 });
    const stream = await api.client(app.key).stream();
    for (const text of numbered(900)) stream.send({ type: "send", ref: text, conversation, content: text });
    expect((await stream.closed).code).toBe(1008);
    expect(new Set(stream.frames.all.map(({ error }) => error.type))).toEqual(new Set(["rate_limited"]));

    // Frames left in hand would pass now, ahead of or beside the client's repeats of them.
    cluster.clock.advance({ minutes: 1 });
    const again = await app.stream();
    again.send({ type: "send", ref: "again", conversation, content: "again" });
    await app.outcome((await again.answer("again")).message.id);
    expect(await acceptedTexts(app, conversation)).toEqual(["again"]);
  });
});

describe("the periodic check", () => {
  const cluster = useCluster({ timing: { streamCheckMs: 1000 }, roles: ["poller", "api"] });

  test("closes with 4401 once a key is revoked or has expired, and with 4403 once its app is suspended", async () => {
    const [revoked, suspended] = [await cluster.operatorApp(), await cluster.operatorApp()];
    const clients = [revoked.test, await cluster.sandboxApp(), suspended.test, revoked.live];
    const streams = await Promise.all(clients.map((client) => client.stream()));
    await cluster.sql`update api_keys set revoked_at = now() where app_id = ${revoked.id} and not livemode`;
    await cluster.sql`update apps set status = 'suspended' where id = ${suspended.id}`;
    cluster.clock.advance({ days: 7 });
    await expectRefusal(streams[0], 4401, { type: "authentication" });
    await expectRefusal(streams[1], 4401, { type: "authentication", channel_code: "sandbox_key_expired" });
    await expectRefusal(streams[2], 4403, { type: "permission", channel_code: "app_suspended" });
    expect(await isServed(streams[3])).toBe(true);
  });

  test("closes with 1001 when pings go unanswered, and only then", async () => {
    const { test: app } = await cluster.operatorApp();
    const answering = await app.stream();
    const silent = await app.stream("", { autoPong: false });
    expect((await silent.closed).code).toBe(1001);
    expect(await isServed(answering)).toBe(true);
  });
});
