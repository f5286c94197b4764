import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { hear, subscribeForTest, textOf } from "../support/deliveries.ts";
import { startReceiver } from "../support/receiver.ts";

const cluster = useCluster();
const ENDPOINTS = "/v1/webhook_endpoints";

/** An app in which nothing happens, and a URL for it. */
async function quietApp() {
  const { test: app, live } = await cluster.operatorApp();
  return { app, live, url: (await startReceiver()).url };
}

describe("managing endpoints", () => {
  test("a new endpoint takes every event but conversation.window_closing, and shows its secret once", async () => {
    const { app, url } = await quietApp();
    const once = { "idempotency-key": "k" };
    const { status, body } = await app.post(ENDPOINTS, { url }, once);
    const { secret, ...endpoint } = body;
    expect([status, secret]).toEqual([201, expect.stringMatching(/^whsec_\S{20,}$/)]);
    expect(endpoint).toEqual({
      id: expect.stringMatching(/^we_[0-9A-HJKMNP-TV-Z]{26}$/),
      url,
      events: expect.any(Array),
      status: "enabled",
      livemode: false,
      created_at: expect.stringMatching(/Z$/),
    });
    expect(new Set(endpoint.events).size).toBe(12);
    expect(endpoint.events).not.toContain("conversation.window_closing");

    const path = `${ENDPOINTS}/${endpoint.id}`;
    expect((await app.post(ENDPOINTS, { url }, once)).body.error.channel_code).toBe("secret_not_kept");
    expect((await app.get(ENDPOINTS)).body).toEqual({ data: [endpoint], has_more: false });
    for (const answer of [await app.get(path), await app.patch(path, {}), await app.delete(path)]) {
      expect([answer.status, answer.body]).toEqual([200, endpoint]);
    }
    for (const answer of [await app.get(path), await app.patch(path, {}), await app.delete(path)]) {
      expect(answer.status).toBe(404);
    }
  });

  test("PATCH changes what it names and nothing else", async () => {
    const { app, url } = await quietApp();
    const { body } = await app.post(ENDPOINTS, { url, events: ["conversation.window_closing"], description: "Old" });
    const path = `${ENDPOINTS}/${body.id}`;
    let expected = { ...body, secret: undefined };
    for (const change of [
      { description: "New" },
      { events: ["message.sent"] },
      { url: `${url}/2` },
      { status: "disabled" },
    ]) {
      expected = { ...expected, ...change };
      expect((await app.patch(path, change)).body).toEqual(expected);
    }
    expect((await app.get(path)).body).toEqual(expected);
  });

  test("a bad field is refused by name, when creating and when changing", async () => {
    const { app, url } = await quietApp();
    const { body: endpoint } = await app.post(ENDPOINTS, { url });
    for (const [fields, param] of [
      [{ url: "not a url" }, "url"],
      [{ url: url.replace("http", "ftp") }, "url"],
      [{ url: url.replace("//", "//user:password@") }, "url"],
      [{ events: ["message.exploded"] }, "events.0"],
      [{ events: "message.sent" }, "events"],
      [{ events: [] }, "events"],
      [{ secret: "whsec_mine" }, "secret"],
    ]) {
      const refusal = { status: 400, body: { error: { type: "invalid_request", param } } };
      expect(await app.post(ENDPOINTS, { url, ...fields })).toMatchObject(refusal);
      expect(await app.patch(`${ENDPOINTS}/${endpoint.id}`, fields)).toMatchObject(refusal);
    }
    expect((await app.post(ENDPOINTS, {})).body.error.param).toBe("url");
  });

  test("an app holds 20 in each mode, also under a race, and lists them newest first", async () => {
    const { app, live, url } = await quietApp();
    const answers = await Promise.all(Array.from({ length: 24 }, () => app.post(ENDPOINTS, { url })));
    expect(answers.map(({ status }) => status).sort()).toEqual([...Array(20).fill(201), ...Array(4).fill(400)]);
    expect((await live.post(ENDPOINTS, { url })).body.livemode).toBe(true);

    const ids = async (query) => (await app.get(`${ENDPOINTS}?${query}`)).body.data.map(({ id }) => id);
    const listed = await ids("limit=100");
    expect(listed).toEqual(
      answers
        .flatMap(({ body }) => body.id ?? [])
        .sort()
        .reverse(),
    );
    await app.delete(`${ENDPOINTS}/${listed[17]}`);
    expect(await ids(`after=${listed[17]}`)).toEqual(listed.slice(18));
    expect((await app.post(ENDPOINTS, { url })).status).toBe(201);
  });
});

describe("what an endpoint gets", () => {
  test("events from now on, of its types and its mode, as JSON at its whole URL", async () => {
    const { app, owner, person, conversation } = await cluster.liveChat();
    const inbound = await subscribeForTest(app);
    const outbound = await subscribeForTest(app, undefined, { events: ["message.sent"] });
    const sandbox = await subscribeForTest(owner.test, undefined, { events: null });
    await app.patch(inbound.path, { url: `${inbound.url}/a%20b?token=1` });
    await app.outcome((await app.send(conversation, "Out")).body.id);
    const event = await hear(app, person, "In");

    const request = await inbound.next();
    expect(request).toMatchObject({
      path: "/hook/a%20b?token=1",
      headers: {
        "content-type": expect.stringMatching(/^application\/json/),
        "service-version": "2026-11-01",
        "service-delivery": (await inbound.ended()).id,
      },
    });
    expect(request.event).toEqual({ ...event, timing: { ...event.timing, delivered_at: expect.any(String) } });
    expect(textOf((await outbound.next()).event)).toBe("Out");
    const logs = await Promise.all([inbound, outbound, sandbox].map((hook) => hook.deliveries()));
    expect(logs.map(({ length }) => length)).toEqual([1, 1, 0]);
  });

  test("an event outside any conversation", async () => {
    const { app, sender } = await cluster.liveApp();
    const hook = await subscribeForTest(app, () => ({ reply: "To nobody" }), { events: ["sender.status_changed"] });
    await app.delete(`/v1/senders/${sender.id}`);
    expect((await hook.next()).event.data.sender).toMatchObject({ id: sender.id, status: "banned" });
    const { status, error } = await hook.ended();
    expect([status, error]).toEqual(["delivered", undefined]);
  });
});

describe("signatures", () => {
  /** For each `v1` of a request, the name of the secret that made it. */
  function signers({ headers, raw }, secrets) {
    expect(headers["service-signature"]).toMatch(/^t=\d+(,v1=[0-9a-f]{64})+$/);
    const [t, ...signatures] = headers["service-signature"].split(",").map((part) => part.split("=")[1]);
    expect(Math.abs(t * 1000 - cluster.clock.now())).toBeLessThan(60_000);
    const signed = (name) => createHmac("sha256", secrets[name]).update(`t.${t}.${raw}`).digest("hex");
    return signatures.map((v1) => Object.keys(secrets).find((name) => signed(name) === v1)).sort();
  }

  async function rotated(body) {
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app);
    const rotation = await app.post(`${hook.path}/rotate_secret`, body);
    expect([rotation.status, rotation.body]).toEqual([
      200,
      { ...hook.endpoint, secret: expect.stringMatching(/^whsec_/) },
    ]);
    return async (wait) => {
      cluster.clock.advance(wait);
      await person.say("café 🎉");
      return signers(await hook.next(), { old: hook.endpoint.secret, new: rotation.body.secret });
    };
  }

  test("after a rotation both secrets sign for a day", async () => {
    const signersAfter = await rotated(undefined);
    expect(await signersAfter({ hours: 23, minutes: 58 })).toEqual(["new", "old"]);
    expect(await signersAfter({ minutes: 2 })).toEqual(["new"]);
  });

  test("overlap_seconds sets how long", async () => {
    const signersAfter = await rotated({ overlap_seconds: 600 });
    expect(await signersAfter({ minutes: 8 })).toEqual(["new", "old"]);
    expect(await signersAfter({ minutes: 2 })).toEqual(["new"]);
  });

  test("with no overlap the old secret stops at once", async () => {
    expect(await (await rotated({ overlap_seconds: 0 }))({})).toEqual(["new"]);
  });

  test("after several rotations each secret lasts as its own rotation promised", async () => {
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app);
    const rotate = async (overlap_seconds) =>
      (await app.post(`${hook.path}/rotate_secret`, { overlap_seconds })).body.secret;
    const secrets = { a: hook.endpoint.secret, b: await rotate(7200), c: await rotate(3600), d: await rotate(0) };
    async function signersAfter(wait) {
      cluster.clock.advance(wait);
      await person.say("Hi");
      return signers(await hook.next(), secrets);
    }
    expect(await signersAfter({ minutes: 55 })).toEqual(["a", "b", "d"]);
    expect(await signersAfter({ minutes: 6 })).toEqual(["a", "d"]);
    expect(await signersAfter({ hours: 1 })).toEqual(["d"]);
  });

  test("rotations at once lose no secret, and past 20 overlaps only one with none is taken", async () => {
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app);
    const rotate = async (body) => (await app.post(`${hook.path}/rotate_secret`, body)).body;
    const made = await Promise.all(Array.from({ length: 20 }, () => rotate({})));
    expect((await rotate({})).error.param).toBe("overlap_seconds");
    const secrets = { ...[hook.endpoint, ...made].map(({ secret }) => secret) };
    await person.say("Hi");
    expect(signers(await hook.next(), secrets)).toEqual(Object.keys(secrets).sort());
    expect((await rotate({ overlap_seconds: 0 })).secret).toMatch(/^whsec_/);
  });

  test("a bad overlap is refused, and a repeated rotation neither shows the secret nor rotates again", async () => {
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app);
    const rotate = (body, headers = {}) => app.post(`${hook.path}/rotate_secret`, body, headers);
    for (const overlap_seconds of [-1, 1.5, "60", 1e30]) {
      expect((await rotate({ overlap_seconds })).body.error.param).toBe("overlap_seconds");
    }
    const { secret } = (await rotate({}, { "idempotency-key": "k" })).body;
    expect((await rotate({}, { "idempotency-key": "k" })).body.error.channel_code).toBe("secret_not_kept");
    await person.say("Hi");
    expect(signers(await hook.next(), { old: hook.endpoint.secret, new: secret })).toEqual(["new", "old"]);
  });

  test("a retry is signed afresh, with the time and the secret of that moment", async () => {
    const { app, person } = await cluster.chat();
    let status = 500;
    const hook = await subscribeForTest(app, () => status);
    await person.say("Hi");
    await hook.attempted(1);
    const { secret } = (await app.post(`${hook.path}/rotate_secret`, { overlap_seconds: 0 })).body;
    cluster.clock.advance({ hours: 1 });
    status = 200;
    await hook.ended();
    const last = hook.all.at(-1);
    expect(signers(last, { old: hook.endpoint.secret, new: secret })).toEqual(["new"]);
    expect(Date.parse(last.event.timing.delivered_at)).toBeGreaterThan(cluster.clock.now() - 60_000);
  });
});
