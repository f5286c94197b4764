import { describe, expect, test } from "vitest";
import { appendCopies } from "../support/bulk-events.ts";
import { useCluster } from "../support/cluster.ts";
import { hear, textOf } from "../support/deliveries.ts";
import { extraApi } from "../support/spec.ts";

const cluster = useCluster();
const id = (prefix) => expect.stringMatching(new RegExp(`^${prefix}_[0-9A-HJKMNP-TV-Z]{26}$`));
const timestamp = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
const timing = { received_at: timestamp, stored_at: timestamp, delivered_at: timestamp };
const NO_EVENT = `evt_${"0".repeat(26)}`;

describe("an event's fields", () => {
  test("a new contact's first message is conversation.started, then message.received", async () => {
    const { app, owner, sender, conversation, contact } = await cluster.liveChat();
    const common = {
      id: id("evt"),
      created_at: timestamp,
      app: owner.id,
      livemode: true,
      timing,
      conversation: {
        id: conversation,
        channel: "telegram",
        sender: sender.id,
        contact,
        kind: "direct",
        control: "agent",
      },
    };
    const [message] = (await app.get(`/v1/conversations/${conversation}/messages`)).body.data;
    const person = (await app.get(`/v1/contacts/${contact}`)).body;
    expect(await app.events("type=conversation.started&type=message.received")).toEqual([
      { ...common, type: "conversation.started", data: { contact: person, via: "message" } },
      { ...common, type: "message.received", data: { message } },
    ]);
    expect(message).toMatchObject({ direction: "in", status: "received", content: { type: "text", text: "Hello" } });
  });

  test("a contact's later messages start nothing", async () => {
    const { app, person } = await cluster.liveChat();
    await hear(app, person, "Again");
    expect(await app.events("type=conversation.started")).toHaveLength(1);
  });

  test("message.sent and message.failed carry the whole message, a failure with its error", async () => {
    const { app, person, conversation } = await cluster.chat();
    await cluster.fault({ user_id: person.id, mode: "fail", status: 400, description: "Bad Request: nope" });
    const [failed, sent] = [await app.send(conversation, "A"), await app.send(conversation, "B")];
    await app.outcome(sent.body.id);
    const now = async ({ body }) => ({ message: (await app.get(`/v1/messages/${body.id}`)).body });
    const events = await app.events("type=message.sent&type=message.failed");
    expect(events.map(({ type, data, conversation }) => [type, conversation.id, data])).toEqual([
      ["message.failed", conversation, await now(failed)],
      ["message.sent", conversation, await now(sent)],
    ]);
    expect(events[0].data.message.error.type).toBe("channel_error");
  });

  test("sender.status_changed carries the whole sender and no conversation", async () => {
    const { app, owner, sender } = await cluster.liveApp();
    const { body: banned } = await app.delete(`/v1/senders/${sender.id}`);
    expect(await app.nextEvent("sender.status_changed", ({ data }) => data.sender.status === "banned")).toEqual({
      id: id("evt"),
      type: "sender.status_changed",
      created_at: timestamp,
      app: owner.id,
      livemode: true,
      timing,
      data: { sender: banned, previous_status: "active", reason: expect.any(String) },
    });
  });

  test("timing runs from received to stored to delivered, and only delivered_at differs between copies", async () => {
    const { app, person } = await cluster.chat();
    const before = cluster.clock.now();
    const first = await hear(app, person, "Hi");
    const { received_at, stored_at, delivered_at } = first.timing;
    const times = [before, ...[received_at, stored_at, delivered_at].map(Date.parse), cluster.clock.now()];
    expect(times).toEqual(times.toSorted());

    cluster.clock.advance({ hours: 1 });
    const { body: later } = await app.get(`/v1/events/${first.id}`);
    expect(later).toEqual({ ...first, timing: { received_at, stored_at, delivered_at: timestamp } });
    expect(Date.parse(later.timing.delivered_at) - Date.parse(delivered_at)).toBeGreaterThanOrEqual(3_600_000);
  });

  test("text comes back as written, whatever it holds", async () => {
    const { app, person } = await cluster.chat();
    const first = await hear(app, person, "Hi");
    const stream = await app.stream();
    const text = 'tab\there\nline "quoted" \\n \u2028 🎉 }}';
    await appendCopies(cluster, first, [text]);
    expect((await stream.untilEvents(1)).map(textOf)).toEqual([text]);
    expect((await app.events("type=message.received")).map(textOf)).toEqual(["Hi", text]);
  });
});

describe("GET /v1/events", () => {
  test("is oldest first, 20 at a time, with `after` moving forward and `before` back", async () => {
    const { app, person } = await cluster.chat();
    await appendCopies(cluster, await hear(app, person, "Hi"), Array(23).fill("More"));
    const all = (await app.events()).map(({ id }) => id);
    expect(all).toHaveLength(25);
    expect(all).toEqual(all.toSorted());
    const page = async (query) => {
      const { body } = await app.get(`/v1/events?${query}`);
      return [body.data.map(({ id }) => id), body.has_more];
    };
    expect(await page("")).toEqual([all.slice(0, 20), true]);
    expect(await page(`after=${all[19]}&limit=5`)).toEqual([all.slice(20), false]);
    expect(await page(`after=${all[24]}`)).toEqual([[], false]);
    expect(await page(`before=${all[10]}&limit=3`)).toEqual([all.slice(7, 10), true]);
    expect(await page(`before=${all[3]}&limit=3`)).toEqual([all.slice(0, 3), false]);
  });

  test("filters by types and by conversation, from a cursor that need not match them", async () => {
    const { app, person, conversation } = await cluster.chat();
    const other = await cluster.join(app);
    await hear(app, person, "Mine");
    await hear(app, other.person, "Theirs");
    await app.outcome((await app.send(conversation, "Answer")).body.id);
    const types = async (query) => (await app.events(query)).map(({ type }) => type);
    expect(await types("type=message.sent")).toEqual(["message.sent"]);
    expect(await types("type=message.sent&type=message.received")).toEqual([
      "message.received",
      "message.received",
      "message.sent",
    ]);
    expect(await types("type=reaction.added")).toEqual([]);
    expect(await types(`conversation=${other.conversation}`)).toEqual(["conversation.started", "message.received"]);

    const [started] = await app.events();
    const { body } = await app.get(`/v1/events?after=${started.id}&type=message.received&conversation=${conversation}`);
    expect(body.data.map(textOf)).toEqual(["Mine"]);
  });

  test.each([
    ["type=message.exploded", "type"],
    ["type=message.sent&type=nope", "type"],
    ["conversation=42", "conversation"],
    [`after=${NO_EVENT}`, "after"],
    ["before=yesterday", "before"],
    ["limit=101", "limit"],
    ["wait=51", "wait"],
    ["wait=-1", "wait"],
    ["wait=soon", "wait"],
  ])("refuses %s", async (query, param) => {
    const { test: app } = await cluster.operatorApp();
    const { status, body } = await app.get(`/v1/events?${query}`);
    expect([status, body.error.type, body.error.param.split(".")[0]]).toEqual([400, "invalid_request", param]);
  });

  test("each app and mode has a log of its own", async () => {
    const { app, owner } = await cluster.liveChat();
    const stranger = await cluster.operatorApp();
    const event = await app.lastEventId();
    expect((await app.get(`/v1/events/${event}`)).status).toBe(200);
    expect((await app.get(`/v1/events/${NO_EVENT}`)).status).toBe(404);
    for (const client of [owner.test, stranger.live]) {
      expect(await client.events()).toEqual([]);
      expect((await client.get(`/v1/events/${event}`)).body.error.type).toBe("not_found");
      expect((await client.get(`/v1/events?after=${event}`)).body.error.param).toBe("after");
    }
  });
});

describe("`wait`", () => {
  test("answers at once when there is something already", async () => {
    const { app } = await cluster.chat();
    expect((await app.get("/v1/events?wait=50")).body.data).toHaveLength(1);
  });

  test("ends with an empty page when its time is up", async () => {
    const { test: app } = await cluster.operatorApp();
    const started = performance.now();
    expect((await app.get("/v1/events?wait=1")).body).toEqual({ data: [], has_more: false });
    expect(performance.now() - started).toBeGreaterThan(950);
  });

  test("outlasts events that its filters leave out, and ends with the first that they do not", async () => {
    const { app, person, conversation } = await cluster.chat();
    const other = await cluster.join(app);
    const waiting = app.get(`/v1/events?wait=50&type=message.received&conversation=${conversation}`);
    await hear(app, other.person, "Elsewhere");
    await app.outcome((await app.send(conversation, "Another type")).body.id);
    await person.say("This one");
    expect((await waiting).body.data.map(textOf)).toEqual(["This one"]);
  });

  test("waits for a conversation's next message too", async () => {
    const { app, person, conversation } = await cluster.chat();
    const { id } = (await hear(app, person, "Old")).data.message;
    const waiting = app.get(`/v1/conversations/${conversation}/messages?before=${id}&wait=50`);
    await app.get("/v1/app");
    await person.say("New");
    expect((await waiting).body.data.map(({ content }) => content.text)).toEqual(["New"]);
  });

  test("is answered, not cut off, when its api stops", async () => {
    const { test: app } = await cluster.operatorApp();
    const api = await extraApi(cluster);
    const remaining = async () => Number((await app.get("/v1/app")).headers["ratelimit-remaining"]);
    let expected = await remaining();
    const waiting = api.client(app.key).get("/v1/events?wait=50");
    // The waiting request has arrived once it counts against the key.
    while ((await remaining()) === --expected);
    await api.stop();
    expect(await waiting).toMatchObject({ status: 200, body: { data: [] } });
  });
});
