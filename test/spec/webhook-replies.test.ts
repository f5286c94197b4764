import { beforeAll, describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { acceptedTexts, hear, subscribeForTest, textOf } from "../support/deliveries.ts";
import { echo } from "../support/receiver.ts";

const numbered = (count, prefix = "") => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

describe("a webhook's answer", () => {
  const cluster = useCluster();
  const chat = {};
  beforeAll(async () => {
    Object.assign(chat, await cluster.chat());
  });

  /** Has one message answered so, and gives its ended delivery and what the gate accepted meanwhile. */
  async function answerWith(body, status = 200) {
    const { app, person, conversation } = chat;
    const before = (await acceptedTexts(app, conversation)).length;
    const raw = typeof body === "string" ? body : JSON.stringify(body);
    const hook = await subscribeForTest(app, (_, response) => void response.writeHead(status).end(raw));
    await person.say("Hi");
    const delivery = await hook.ended();
    expect(delivery).toMatchObject({ status: "delivered", attempts: [{ status_code: status }] });
    expect(delivery.next_attempt_at).toBeUndefined();
    return { error: delivery.error, sent: (await acceptedTexts(app, conversation)).slice(before) };
  }

  test.each([
    ["a string", { reply: "A" }, ["A"]],
    ["a content object", { reply: { type: "text", text: "A" } }, ["A"]],
    ["a list of both", { reply: ["A", { type: "text", text: "B" }] }, ["A", "B"]],
    ["a reply with a fallback", { reply: "A", fallback: "auto" }, ["A"]],
    ["a reply beside fields of the agent's own", { ok: true, reply: "A", fallback: null }, ["A"]],
    ["a reply after a BOM and white space", '\uFEFF\n {"reply": "café"}', ["café"]],
    ["a reply that fills 2 MiB", '{"reply": "A"}'.padEnd(2 ** 21), ["A"]],
  ])("%s is sent", async (_, body, sent) => {
    expect(await answerWith(body)).toEqual({ sent });
  });

  test.each([
    ["an empty body", "", 200],
    ["a 204", "", 204],
    ["plain text", "OK", 200],
    ["JSON without `reply`", { ok: true }, 200],
    ["a null `reply`", { reply: null }, 200],
    ["a JSON list", [{ reply: "A" }], 200],
    ["a JSON string", '"A"', 200],
    ["a 2 MiB page", "<html>".padEnd(2 ** 21), 200],
    ["a `reply` under 202", { reply: "A" }, 202],
  ])("%s sends nothing and is no error", async (_, body, status) => {
    expect(await answerWith(body, status)).toEqual({ sent: [] });
  });

  test.each([
    ["a number", { reply: 42 }, "reply"],
    ["an empty text", { reply: "" }, "reply"],
    ["an unknown type", { reply: { type: "hologram" } }, "reply.type"],
    ["a text that is null", { reply: { type: "text", text: null } }, "reply.text"],
    ["a list with one bad piece", { reply: ["A", 42] }, "reply.1"],
    ["eleven pieces", { reply: numbered(11) }, "reply"],
    ["a bad fallback", { reply: "A", fallback: 42 }, "fallback"],
    [
      "an unknown field whose name is cut at an emoji",
      { reply: { type: "text", text: "A", [`a${"😀".repeat(100)}`]: 1 } },
      `reply.a${"😀".repeat(96)}\uFFFD`,
    ],
    ["broken JSON", '{"reply": "A"', "body"],
    ["JSON past 2 MiB", '{"reply": "A"}'.padEnd(2 ** 21 + 1), "body"],
  ])("%s sends nothing, and is delivered with an invalid_request error", async (_, body, param) => {
    expect(await answerWith(body)).toMatchObject({ sent: [], error: { type: "invalid_request", param } });
  });

  test("ten pieces reach the person in order, before the next event's", async () => {
    const { app, person } = await cluster.chat();
    await subscribeForTest(app, (event) => ({ reply: numbered(10, textOf(event)) }));
    await person.say("a");
    await person.say("b");
    expect(await person.nextTexts(20)).toEqual([...numbered(10, "a"), ...numbered(10, "b")]);
  });

  test("a reply to any other type of event sends nothing", async () => {
    const { test: app } = await cluster.operatorApp();
    const hook = await subscribeForTest(app, () => ({ reply: "Unasked" }), { events: null });
    const { conversation } = await cluster.join(app);
    await app.send(conversation, "Mine");
    const ended = [await hook.ended(0), await hook.ended(1)];
    expect(hook.all.map(({ event }) => event.type)).toEqual(["conversation.started", "message.sent"]);
    expect(ended.map(({ status, error }) => error ?? status)).toEqual(["delivered", "delivered"]);
    expect(await acceptedTexts(app, conversation)).toEqual(["Mine"]);
  });

  test("a reply under a 500 sends nothing", async () => {
    const { app, person, conversation } = await cluster.chat();
    const hook = await subscribeForTest(app, (_, response) => void response.writeHead(500).end('{"reply": "A"}'));
    await person.say("Hi");
    expect((await hook.attempted(1)).status).toBe("pending");
    expect(await acceptedTexts(app, conversation)).toEqual([]);
  });

  test("a piece that the gate refuses is the delivery's error, and the others go", async () => {
    expect(await answerWith({ reply: ["A", "x".repeat(5000), "B"] })).toMatchObject({
      sent: ["A", "B"],
      error: { type: "unsupported_content", doc_url: expect.any(String), request_id: expect.any(String) },
    });
  });

  test("a reply to a person who has left for another app is refused", async () => {
    const { app, person, conversation } = await cluster.chat();
    const { test: other } = await cluster.operatorApp();
    const hook = await subscribeForTest(app, () => cluster.join(other, person).then(() => ({ reply: "Too late" })));
    await person.say("Bye");
    expect(await hook.ended()).toMatchObject({ status: "delivered", error: { type: "permission" } });
    expect(await acceptedTexts(app, conversation)).toEqual([]);
  });

  test("replies spend the allowance, and stop where it ends", async () => {
    const app = await cluster.sandboxApp();
    const { person, conversation } = await cluster.join(app);
    const hook = await subscribeForTest(app, () => ({ reply: numbered(9) }));
    for (const text of numbered(6)) await person.say(text);
    expect((await hook.ended(5)).error).toMatchObject({ type: "permission", channel_code: "sandbox_allowance_used" });
    expect(await acceptedTexts(app, conversation)).toHaveLength(50);
  });

  test("a reply goes out once, however often its event is replayed or retried", async () => {
    const { app, person, conversation } = await cluster.chat();
    const hook = await subscribeForTest(app, () => ({ reply: numbered(2, `answer ${hook.all.length}.`) }));
    const event = await hear(app, person, "Hi");
    await app.post(`/v1/webhook_deliveries/${(await hook.ended()).id}/retry`);
    await Promise.all([1, 2].map(() => app.post(`/v1/events/${event.id}/replay`)));
    const ended = [await hook.ended(0), await hook.ended(1), await hook.ended(2)];
    expect(ended.map(({ status, error }) => error ?? status)).toEqual(Array(3).fill("delivered"));
    expect(hook.all).toHaveLength(4);
    expect(await acceptedTexts(app, conversation)).toEqual(["answer 1.0", "answer 1.1"]);
  });

  test("a replay can bring the reply that the first delivery lacked", async () => {
    const { app, person } = await cluster.chat();
    const hook = await subscribeForTest(app, () => ({ reply: hook.all.length === 1 ? 42 : "Mended" }));
    const event = await hear(app, person, "Hi");
    await hook.ended();
    await app.post(`/v1/events/${event.id}/replay`);
    expect((await person.next()).text).toBe("Mended");
  });
});

describe("a reply that cannot pass yet", () => {
  const cluster = useCluster({ env: { TELEGRAM_SENDS_PER_SECOND: "1" }, timing: { commandDeadlineMs: 1000 } });

  async function hurrying(work) {
    const timer = setInterval(() => cluster.clock.advance({ seconds: 5 }), 50);
    return work.finally(() => clearInterval(timer));
  }

  test("queues past the sender's rate, and goes out once and in order", async () => {
    const { app, person, conversation } = await cluster.liveChat();
    const hook = await subscribeForTest(app, (event) => ({ reply: numbered(10, textOf(event)) }));
    const texts = ["a", "b", "c", "d"];
    for (const text of texts) await person.say(text);
    await hook.ended(3);
    expect(await acceptedTexts(app, conversation)).toHaveLength(40);

    expect(await hurrying(person.nextTexts(40))).toEqual(texts.flatMap((text) => numbered(10, text)));
    await hook.ended(3);
    expect(hook.texts()).toEqual(texts);
    expect((await hook.deliveries()).map(({ status, error }) => error ?? status)).toEqual(Array(4).fill("delivered"));
  });

  test("waits for a gate, through a restart of the dispatcher too", async () => {
    const { app, person, conversation } = await cluster.liveChat();
    const hook = await subscribeForTest(app, echo);
    await cluster.stopRole("gate");
    await person.say("A");
    await person.say("B");
    expect(await hook.attempted(1)).toMatchObject({ status: "pending", attempts: [{ status_code: 200 }] });
    await cluster.stopRole("dispatcher");
    await Promise.all([cluster.start("gate"), cluster.start("dispatcher")]);

    expect(await hurrying(person.nextTexts(2))).toEqual(["A", "B"]);
    await hurrying(hook.ended(1));
    expect(hook.texts()).toEqual(["A", "B"]);
    expect(await acceptedTexts(app, conversation)).toEqual(["A", "B"]);
  });
});
