import { once } from "node:events";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { hear, subscribeForTest, textOf } from "../support/deliveries.ts";
import { startReceiver } from "../support/receiver.ts";
import { stubDns } from "../support/stub-dns.ts";

const cluster = useCluster({ timing: { webhookTimeoutMs: 2000 } });
const HOUR = 3_600_000;
const DELIVERIES = "/v1/webhook_deliveries";
const moveTo = (time) =>
  cluster.clock.advance({ seconds: Math.max(0, Math.ceil((time - cluster.clock.now()) / 1000)) });
const webhookStatus = async (app, { id }) => (await app.get(`/v1/events/${id}`)).body.webhook_status;

/** A chat whose endpoint answers 500 to the texts in `broken`, and whose event "A" is failing with "B" behind it. */
async function stuckChat() {
  const { app, person } = await cluster.chat();
  const broken = new Set(["A"]);
  const hook = await subscribeForTest(app, (event) => (broken.has(textOf(event)) ? 500 : 200));
  const [a, b] = [await hear(app, person, "A"), await hear(app, person, "B")];
  return { app, person, hook, broken, a, b, stuck: await hook.attempted(1) };
}

/** Fails a delivery until its next attempt is minutes away, so that only the test can bring one about. */
async function backOff(hook) {
  let delivery = await hook.attempted(1);
  while (Date.parse(delivery.next_attempt_at) < cluster.clock.now() + 60_000) {
    moveTo(Date.parse(delivery.next_attempt_at));
    delivery = await hook.attempted(delivery.attempts.length + 1);
  }
  return delivery;
}

describe("order", () => {
  test("a conversation's events come one at a time and in order, with two dispatchers and failures between", async () => {
    const { app, person } = await cluster.chat();
    const second = await cluster.start("dispatcher");
    const steps = [];
    const hook = await subscribeForTest(app, async (event) => {
      steps.push(`${textOf(event)} begins`);
      await app.get("/v1/app");
      steps.push(`${textOf(event)} ends`);
      return hook.all.length === 3 ? 503 : 200;
    });
    for (const text of "abcdefgh") await person.say(text);
    await hook.attempted(1, 2);
    cluster.clock.advance({ seconds: 5 });
    await hook.ended(7);
    await second.stop();
    expect(steps).toEqual([..."abccdefgh"].flatMap((text) => [`${text} begins`, `${text} ends`]));
  });

  test("a failing endpoint holds up no other", async () => {
    const { app, person, hook } = await stuckChat();
    const healthy = await subscribeForTest(app);
    await person.say("C");
    expect((await healthy.ended()).status).toBe("delivered");
    expect(new Set(hook.texts())).toEqual(new Set(["A"]));
  });
});

describe("failed attempts", () => {
  /** The first attempt ends as `expected`, and after `mend` a retry delivers the event. */
  async function expectRetried(hook, expected, mend = () => {}) {
    const { status, attempts } = await hook.attempted(1);
    expect(attempts[0]).toMatchObject(expected);
    if (attempts.length === 1) expect(status).toBe("pending");
    await mend();
    cluster.clock.advance({ minutes: 1 });
    const ended = await hook.ended();
    expect([ended.status, ended.attempts.at(-1).status_code]).toEqual(["delivered", 200]);
    return attempts[0];
  }

  async function failingOnce(fail) {
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app, (_, response) => (hook.all.length === 1 ? fail(response) : 200));
    await person.say("Hi");
    return hook;
  }

  test.each([400, 410, 429, 500])("a %i is recorded with its body, and retried", async (status_code) => {
    const hook = await failingOnce((response) => void response.writeHead(status_code).end("Not now"));
    await expectRetried(hook, { status_code, response: "Not now", duration_ms: expect.any(Number) });
  });

  test("an answer that is not text is recorded all the same", async () => {
    const hook = await failingOnce(
      (response) => void response.writeHead(500).end(Buffer.from([0, 0xff, 0xed, 0xa0, 0x80])),
    );
    await expectRetried(hook, { status_code: 500 });
  });

  test.each([302, 307])("a %i is not followed", async (status_code) => {
    const target = await startReceiver();
    let connections = 0;
    target.server.on("connection", () => connections++);
    const hook = await failingOnce((response) => void response.writeHead(status_code, { location: target.url }).end());
    await expectRetried(hook, { status_code });
    expect(connections).toBe(0);
  });

  test("a refused connection", async () => {
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app);
    const { port } = hook.server.address();
    await once(hook.server.close(), "close");
    await person.say("Hi");
    const listen = () => void hook.server.listen(port, "127.0.0.1");
    const attempt = await expectRetried(hook, { failure: expect.stringMatching(/^refused/) }, listen);
    expect(attempt.status_code).toBeUndefined();
  });

  test("a host that does not resolve", async () => {
    const names = stubDns();
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app);
    await app.patch(hook.path, { url: hook.url.replace("127.0.0.1", "agent.test") });
    await person.say("Hi");
    await expectRetried(hook, { failure: expect.stringMatching(/^dns/) }, () => {
      names["agent.test"] = ["127.0.0.1"];
    });
  });

  test("a 500 with a 40 MB page is not read to its end", async () => {
    let page: Promise<string> | undefined;
    const hook = await failingOnce((response) => {
      const chunks = Readable.from(Array(400).fill(Buffer.alloc(100_000, "x")));
      page = pipeline(chunks, response.writeHead(500)).then(
        () => "read whole",
        () => "cut off",
      );
    });
    const attempt = await expectRetried(hook, { status_code: 500, response: expect.stringMatching(/^x+$/) });
    expect(attempt.response.length).toBeLessThan(10_000);
    expect(await page).toBe("cut off");
  });

  test("headers and then a reset", async () => {
    const hook = await failingOnce((response) => {
      response.writeHead(200, { "content-length": 100 }).write('{"reply":', () => response.socket.resetAndDestroy());
    });
    await expectRetried(hook, { failure: expect.stringMatching(/^reset/) });
  });

  test("no answer, a stall after the headers and an endless trickle all end at the deadline", async () => {
    const { app, person } = await cluster.chat();
    const stalls = [
      () => {},
      (response) => response.flushHeaders(),
      (response) => {
        const drip = setInterval(() => response.write(" "), 100);
        response.once("close", () => clearInterval(drip));
      },
    ];
    const hooks = [];
    for (const stall of stalls) {
      const hook = await subscribeForTest(app, async (_, response) => {
        if (hook.all.length > 1) return 200;
        stall(response);
        await once(response, "close");
      });
      hooks.push(hook);
    }
    await person.say("Hi");
    for (const hook of hooks) {
      const { duration_ms } = await expectRetried(hook, { failure: expect.stringMatching(/^timeout/) });
      expect(duration_ms).toBeGreaterThan(1900);
      expect(duration_ms).toBeLessThan(10_000);
    }
  });
});

describe("three days of retries", () => {
  test("start within 5 s and back off to an hour; then the event is marked failed and the next one goes", async () => {
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app, (event) => (textOf(event) === "A" ? 500 : 200));
    const a = await hear(app, person, "A");
    let delivery = await hook.attempted(1);
    const end = Date.parse(delivery.created_at) + 72 * HOUR;
    const gaps = [];
    while (gaps.length < 16) {
      const { at, duration_ms } = delivery.attempts.at(-1);
      gaps.push(Date.parse(delivery.next_attempt_at) - Date.parse(at) - duration_ms);
      moveTo(Date.parse(delivery.next_attempt_at));
      delivery = await hook.attempted(delivery.attempts.length + 1);
    }
    expect(gaps[0]).toBeLessThanOrEqual(5000);
    expect(gaps[6]).toBeGreaterThan(4 * gaps[0]);
    expect(Math.max(...gaps)).toBeLessThan(HOUR + 1000);
    const last = gaps.slice(-4);
    expect(Math.min(...last)).toBeGreaterThan(HOUR / 2 - 1000);
    expect(Math.max(...last) - Math.min(...last), "jitter").toBeGreaterThan(1000);

    const b = await hear(app, person, "B");
    moveTo(end - 120_000);
    expect((await hook.attempted(delivery.attempts.length + 1)).status).toBe("pending");
    expect(await webhookStatus(app, a)).toBeUndefined();
    expect(hook.texts()).not.toContain("B");

    moveTo(end);
    const { status, next_attempt_at } = await hook.ended(0);
    expect([status, next_attempt_at]).toEqual(["failed", undefined]);
    expect((await hook.ended(1)).status).toBe("delivered");
    const logged = await app.events("type=message.received");
    expect(logged.map(({ id, webhook_status }) => [id, webhook_status])).toEqual([
      [a.id, "failed"],
      [b.id, undefined],
    ]);
    const stream = await app.stream(`after=${(await app.events())[0].id}`);
    expect((await stream.frames.next()).event.webhook_status).toBe("failed");
  });

  test("an event that spent its three days behind another is still tried", async () => {
    const { app, person, hook, broken, b } = await stuckChat();
    broken.add("C");
    const c = await hear(app, person, "C");
    cluster.clock.advance({ days: 3, minutes: 1 });
    await hook.ended(2);
    expect(await hook.deliveries()).toMatchObject([
      { status: "failed" },
      { status: "delivered" },
      { status: "failed", attempts: [{ status_code: 500 }] },
    ]);
    expect([await webhookStatus(app, b), await webhookStatus(app, c)]).toEqual([undefined, "failed"]);
  });
});

describe("the delivery log", () => {
  test("shows each attempt, newest delivery first, by endpoint, event and status", async () => {
    const { app, person, hook, a, stuck } = await stuckChat();
    expect(stuck).toEqual({
      id: expect.stringMatching(/^dlv_[0-9A-HJKMNP-TV-Z]{26}$/),
      event: a.id,
      webhook_endpoint: hook.endpoint.id,
      status: "pending",
      attempts: expect.arrayContaining([
        { at: expect.any(String), url: hook.url, status_code: 500, duration_ms: expect.any(Number) },
      ]),
      next_attempt_at: expect.stringMatching(/Z$/),
      created_at: expect.stringMatching(/Z$/),
    });
    const healthy = await subscribeForTest(app);
    const c = await hear(app, person, "C");
    const done = await healthy.ended();
    const [first, second, third] = (await hook.deliveries()).map(({ id }) => id);

    const ids = async (query) => (await app.get(`${DELIVERIES}?${query}`)).body.data.map(({ id }) => id);
    expect(await ids("status=pending")).toEqual([third, second, first]);
    expect(await ids(`status=pending&limit=1&after=${third}`)).toEqual([second]);
    expect(await ids("status=delivered")).toEqual([done.id]);
    expect(await ids("status=failed")).toEqual([]);
    expect(await ids(`webhook_endpoint=${healthy.endpoint.id}`)).toEqual([done.id]);
    expect((await ids(`event=${c.id}`)).sort()).toEqual([third, done.id].sort());
    expect(await ids(`event=${c.id}&webhook_endpoint=${hook.endpoint.id}`)).toEqual([third]);
    expect((await app.get(`${DELIVERIES}?status=lost`)).body.error.param).toBe("status");
  });

  test("retry tries a waiting delivery now", async () => {
    const { app, hook, broken, stuck } = await stuckChat();
    await backOff(hook);
    broken.clear();
    expect(await app.post(`${DELIVERIES}/${stuck.id}/retry`)).toMatchObject({ status: 200, body: { id: stuck.id } });
    await hook.ended(1);
    expect(hook.texts().slice(-2)).toEqual(["A", "B"]);
    expect((await hook.deliveries()).map(({ status }) => status)).toEqual(["delivered", "delivered"]);
  });

  test("skip fails a delivery and frees those behind it; retry brings it back, even after three days", async () => {
    const { app, hook, broken, a, stuck } = await stuckChat();
    await backOff(hook);
    const { status, body } = await app.post(`${DELIVERIES}/${stuck.id}/skip`);
    expect([status, body.status, body.next_attempt_at]).toEqual([200, "failed", undefined]);
    const freed = await hook.ended(1);
    expect(freed.status).toBe("delivered");
    expect(await webhookStatus(app, a)).toBe("failed");
    expect((await app.post(`${DELIVERIES}/${freed.id}/skip`)).body).toEqual(freed);

    cluster.clock.advance({ days: 4 });
    broken.clear();
    expect((await app.post(`${DELIVERIES}/${stuck.id}/retry`)).body.status).toBe("pending");
    expect((await hook.ended(0)).status).toBe("delivered");
    expect(await webhookStatus(app, a)).toBeUndefined();
  });

  test("a delivery skipped while it waits behind another is never posted", async () => {
    const { app, person, hook, broken } = await stuckChat();
    await hear(app, person, "C");
    await app.post(`${DELIVERIES}/${(await hook.deliveries())[1].id}/skip`);
    broken.clear();
    cluster.clock.advance({ minutes: 1 });
    await hook.ended(2);
    expect([...new Set(hook.texts())]).toEqual(["A", "C"]);
  });

  test("replay makes new deliveries, for every endpoint that takes the type or for the one named", async () => {
    const { app, person } = await cluster.chat();
    const event = await hear(app, person, "Hi");
    const replay = (body = undefined) => app.post(`/v1/events/${event.id}/replay`, body);
    expect((await replay()).body.data).toEqual([]);

    const [first, second] = [await subscribeForTest(app), await subscribeForTest(app)];
    await subscribeForTest(app, undefined, { events: ["message.sent"] });
    const { status, body } = await replay();
    expect(status).toBe(201);
    const made = [await first.ended(), await second.ended()];
    expect(body.data.map(({ id }) => id).sort()).toEqual(made.map(({ id }) => id).sort());

    expect((await replay({ webhook_endpoint: second.endpoint.id })).body.data).toMatchObject([
      { event: event.id, webhook_endpoint: second.endpoint.id, status: "pending", attempts: [] },
    ]);
    await second.ended(1);
    expect([first, second].map(({ all }) => all.map((request) => request.event.id))).toEqual([
      [event.id],
      [event.id, event.id],
    ]);

    const foreign = await subscribeForTest((await cluster.operatorApp()).test);
    expect((await replay({ webhook_endpoint: foreign.endpoint.id })).status).toBe(404);
  });
});

describe("changing an endpoint that has deliveries waiting", () => {
  test("a new URL gets them at once", async () => {
    const { app, hook } = await stuckChat();
    await backOff(hook);
    const mended = await startReceiver();
    await app.patch(hook.path, { url: mended.url });
    await hook.ended(1);
    expect(mended.all.map(({ event }) => textOf(event))).toEqual(["A", "B"]);
  });

  test("while it is disabled it gets nothing; enabled again, it gets those that were waiting", async () => {
    const { app, person, hook, broken } = await stuckChat();
    const witness = await subscribeForTest(app);
    const { attempts } = await backOff(hook);
    await app.patch(hook.path, { status: "disabled" });
    broken.clear();
    cluster.clock.advance({ hours: 2 });
    await person.say("While disabled");
    await witness.ended();
    expect(hook.all).toHaveLength(attempts.length);

    await app.patch(hook.path, { status: "enabled" });
    await person.say("C");
    await hook.ended(2);
    expect(hook.texts().slice(attempts.length)).toEqual(["A", "B", "C"]);
  });

  test("left disabled for three days, they fail untried", async () => {
    const { app, hook, b } = await stuckChat();
    await app.patch(hook.path, { status: "disabled" });
    cluster.clock.advance({ days: 3, minutes: 1 });
    expect(await hook.ended(1)).toMatchObject({ status: "failed", attempts: [] });
    expect(await webhookStatus(app, b)).toBe("failed");
  });

  test("deleting it fails them, and nothing more is posted", async () => {
    const { app, person, hook, stuck } = await stuckChat();
    const witness = await subscribeForTest(app);
    const { attempts } = await backOff(hook);
    await app.delete(hook.path);
    expect((await app.post(`${DELIVERIES}/${stuck.id}/retry`)).status).toBe(404);
    cluster.clock.advance({ hours: 2 });
    await person.say("C");
    await witness.ended();
    expect((await hook.deliveries()).map(({ status }) => status)).toEqual(["failed", "failed"]);
    expect(hook.all).toHaveLength(attempts.length);
  });
});
