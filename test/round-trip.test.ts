import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { useCluster } from "./support/cluster.ts";
import { echo, subscribe } from "./support/receiver.ts";
import { untilResting } from "./support/spec.ts";

const cluster = useCluster({ timing: { commandDeadlineMs: 2000 } });
const numbered = (count) => Array.from({ length: count }, (_, index) => `message ${index}`);

describe("joining", () => {
  test("a join is answered by the service and logged as conversation.started, not as a message", async () => {
    const app = await cluster.sandboxApp({ name: "Pizza bot" });
    const person = cluster.person();
    await person.say(`join ${app.joinCode}`, { name: "Ada", username: "ada_l" });
    expect((await person.next()).text).toBe("You're connected to Pizza bot. Say hello!");
    expect(await app.events()).toMatchObject([
      {
        type: "conversation.started",
        app: app.created.app.id,
        livemode: false,
        conversation: { channel: "telegram", sender: app.created.senders[0].id },
        data: {
          via: "join",
          contact: { display_name: "Ada", address: { user_id: `${person.id}`, username: "ada_l" } },
        },
      },
    ]);
  });

  test("the sender's link joins by its start payload", async () => {
    const app = await cluster.sandboxApp();
    const [sender] = (await app.get("/v1/senders")).body.data;
    expect(sender).toMatchObject({ kind: "shared", status: "active", join_code: app.joinCode });
    await cluster.person().say(`/start ${new URL(sender.address.link).searchParams.get("start")}`);
    expect((await app.nextEvent("conversation.started")).data.via).toBe("join");
  });

  test("a stranger and a wrong code are told what to do", async () => {
    const person = cluster.person();
    await person.say("hello?");
    expect((await person.next()).text).toMatch(/send "join"/);
    await person.say("join no-such-123");
    expect((await person.next()).text).toMatch(/No app has that join code/);
  });

  test("from someone who has joined, only what looks like a real code is taken for a join", async () => {
    const { app, person } = await cluster.chat();
    await person.say("join brave otter 000000");
    expect((await person.next()).text).toMatch(/No app has that join code/);
    await person.say("Join follow-up-2");
    expect((await app.nextEvent("message.received")).data.message.content.text).toBe("Join follow-up-2");
  });

  test("joining twice starts one conversation", async () => {
    const { app, person } = await cluster.chat();
    await person.say(`join ${app.joinCode}`);
    expect((await person.next()).text).toMatch(/already connected/);
    expect(await app.events()).toHaveLength(1);
  });

  test("each message goes to the app that its person had joined when they wrote it", async () => {
    const first = await cluster.chat();
    const { test: second } = await cluster.operatorApp();
    await cluster.stopRole("poller");
    for (const text of ["to the first", `join ${second.joinCode}`, "to the second"]) await first.person.say(text);
    await cluster.start("poller");

    await second.nextEvent("message.received");
    const texts = async (app) =>
      (await app.events("type=message.received")).map(({ data }) => data.message.content.text);
    expect(await texts(first.app)).toEqual(["to the first"]);
    expect(await texts(second)).toEqual(["to the second"]);
    const refused = await first.app.send(first.conversation, "Still there?");
    expect(refused).toMatchObject({ status: 403, body: { error: { type: "permission", channel_code: "not_joined" } } });
  });
});

describe("sending", () => {
  test("a send is queued, shown once, and ends in message.sent", async () => {
    const { app, person, conversation } = await cluster.chat();
    await person.say("Ping");
    const ping = (await app.nextEvent("message.received")).data.message;
    const { status, body } = await app.send(conversation, "Pong 🏓", {
      reply_to: ping.id,
      metadata: { b: "1", a: "2" },
    });
    expect(status).toBe(202);
    expect(body).toMatchObject({ status: "queued", direction: "out", content: { type: "text", text: "Pong 🏓" } });

    const shown = await person.next();
    expect(shown).toMatchObject({ text: "Pong 🏓", reply_to: Number(ping.channel_message_id) });
    const sent = await app.outcome(body.id);
    expect(sent).toMatchObject({ status: "sent", channel_message_id: `${shown.id}`, reply_to: ping.id });
    expect((await app.get(`/v1/messages/${body.id}`)).body).toEqual(sent);

    await person.say("Again", { reply_to: shown.id });
    expect((await app.nextEvent("message.received", ({ data }) => data.message.reply_to)).data.message.reply_to).toBe(
      body.id,
    );
  });

  test("a permanent refusal fails that message, and the next one goes", async () => {
    const { app, person, conversation } = await cluster.chat();
    await cluster.fault({ user_id: person.id, mode: "fail", status: 400, description: "Bad Request: nope" });
    const [a, b] = [await app.send(conversation, "A"), await app.send(conversation, "B")];
    expect(await app.outcome(a.body.id)).toMatchObject({
      status: "failed",
      error: { type: "channel_error", message: expect.stringContaining("nope"), request_id: a.headers["request-id"] },
    });
    expect((await app.outcome(b.body.id)).status).toBe("sent");
    expect((await person.next()).text).toBe("B");
  });

  test("a lost answer is reported as unknown and never repeated", async () => {
    const { app, person, conversation } = await cluster.chat();
    await cluster.fault({ user_id: person.id, mode: "lose_answer" });
    const { body } = await app.send(conversation, "A");
    await app.send(conversation, "B");
    expect((await app.outcome(body.id)).error).toMatchObject({
      type: "channel_error",
      channel_code: "delivery_unknown",
    });
    expect(await person.nextTexts(2)).toEqual(["A", "B"]);
  });

  test("retry_after is waited out in full, and order is kept", async () => {
    const { app, person, conversation } = await cluster.chat();
    await cluster.fault({ user_id: person.id, mode: "fail", retry_after: 600 });
    const asked = cluster.clock.now();
    const { body } = await app.send(conversation, "A");
    await app.send(conversation, "B");
    const dueAt = async () =>
      (await cluster.sql`select due_at from lanes where name = ${conversation}`)[0].due_at.getTime();
    await expect.poll(dueAt).toBeGreaterThanOrEqual(asked + 600_000);
    expect((await app.get(`/v1/messages/${body.id}`)).body.status).toBe("queued");
    cluster.clock.advance({ seconds: 600 });
    expect(await person.nextTexts(2)).toEqual(["A", "B"]);
  });

  test("a message still queued when its contact joins another app fails, and is not shown", async () => {
    const { app, person, conversation } = await cluster.chat();
    const { test: other } = await cluster.operatorApp();
    await cluster.fault({ user_id: person.id, mode: "fail", retry_after: 600 });
    const { body } = await app.send(conversation, "Too late");
    await untilResting(cluster, conversation);
    await person.say(`join ${other.joinCode}`);
    await other.nextEvent("conversation.started");
    cluster.clock.advance({ seconds: 600 });
    expect((await app.outcome(body.id)).error).toMatchObject({ type: "permission", channel_code: "not_joined" });
    expect((await person.next()).text).toMatch(/connected/);
  });
});

describe("events", () => {
  test("polling, the stream and a webhook tell the same story", async () => {
    const { test: app } = await cluster.operatorApp();
    const stream = await app.stream();
    const hook = await subscribe(app, (event) => (event.type === "message.received" ? echo(event) : 204), {
      events: null,
    });
    const { person } = await cluster.join(app);
    for (const text of numbered(5)) await person.say(text);
    expect(await person.nextTexts(5)).toEqual(numbered(5));

    const withoutCopyTime = (event) => ({ ...event, timing: { ...event.timing, delivered_at: undefined } });
    const streamed = (await stream.untilEvents(11)).map(withoutCopyTime);
    const posted = (await hook.until((all) => all.length >= 11)).map(({ event }) => withoutCopyTime(event));
    expect((await app.events()).map(withoutCopyTime)).toEqual(streamed);
    expect(posted).toEqual(streamed);
  });

  test("a stream resumes from `after` with no gap or repeat while events keep coming", async () => {
    const { app, person } = await cluster.chat();
    const after = await app.lastEventId();
    const texts = numbered(60);
    for (const text of texts.slice(0, 30)) await person.say(text);
    const opening = app.stream(`after=${after}`);
    for (const text of texts.slice(30)) await person.say(text);
    expect((await (await opening).untilEvents(60)).map(({ data }) => data.message.content.text)).toEqual(texts);
  });

  test("a delivery is signed over its raw body", async () => {
    const { app, person } = await cluster.chat();
    const hook = await subscribe(app);
    await person.say("café 24/7");
    const { headers, raw } = await hook.next();
    const [, t, v1] = /^t=(\d+),v1=([0-9a-f]{64})$/.exec(headers["service-signature"]);
    expect(v1).toBe(createHmac("sha256", hook.endpoint.secret).update(`t.${t}.${raw}`).digest("hex"));
    expect(Math.abs(t * 1000 - cluster.clock.now())).toBeLessThan(300_000);
    expect(headers["service-version"]).toBe("2026-11-01");
  });

  test("a failing delivery holds its own conversation only, and is retried", async () => {
    const { app, person } = await cluster.chat();
    const other = await cluster.join(app);
    let broken = true;
    const hook = await subscribe(app, (event) =>
      broken && event.data.message.content.text === "A" ? 500 : echo(event),
    );
    await person.say("A");
    await person.say("B");
    await other.person.say("C");
    expect((await other.person.next()).text).toBe("C");
    expect(hook.all.map(({ event }) => event.data.message.content.text)).not.toContain("B");
    broken = false;
    expect(await person.nextTexts(2)).toEqual(["A", "B"]);
  });

  test("an emptied Redis loses nothing", async () => {
    const { app, person } = await cluster.chat();
    const stream = await app.stream("type=message.sent");
    await subscribe(app, echo);
    for (const text of numbered(10)) await Promise.all([person.say(text), cluster.emptyRedis()]);
    // A reply whose command was lost is offered again once its deadline and a pause have passed.
    const hurry = setInterval(() => cluster.clock.advance({ seconds: 10 }), 200);
    expect(await person.nextTexts(10).finally(() => clearInterval(hurry))).toEqual(numbered(10));
    expect(await stream.untilEvents(10)).toHaveLength(10);
  });
});
