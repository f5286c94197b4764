import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import {
  anId,
  aTime,
  extraRole,
  forbidden,
  idsOf,
  invalid,
  NOT_FOUND,
  refusal,
  start,
  tally,
  textsOf,
  times,
  unusedId,
} from "../support/spec.ts";

const cluster = useCluster();
const show = async (app, id) => (await app.get(`/v1/conversations/${id}`)).body;

describe("a conversation", () => {
  test("shows who talks to whom, and when they last wrote", async () => {
    const { app, owner, sender, person, conversation, contact } = await cluster.liveChat();
    cluster.clock.advance({ hours: 1 });
    await person.say("Later");
    const { data } = await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Later");
    expect(await show(app, conversation)).toEqual({
      id: anId("conv"),
      app: owner.id,
      kind: "direct",
      channel: "telegram",
      sender: sender.id,
      contact,
      livemode: true,
      opted_in: true,
      control: "agent",
      created_at: aTime,
      last_inbound_at: data.message.created_at,
    });
    expect(await app.events("type=conversation.started")).toHaveLength(1);
  });

  test("is listed by its sender or contact; one person on two bots is one contact", async () => {
    const first = await cluster.liveChat();
    const { app, sender, bot } = await cluster.liveApp(first.owner);
    await first.person.on(bot.username).say("Hi");
    const second = (await app.nextEvent("message.received", (event) => event.conversation.sender === sender.id))
      .conversation.id;
    const third = (await start(first)).body.conversation;
    const listed = async (query) => idsOf((await app.get(`/v1/conversations?${query}`)).body.data);
    expect(await listed(`contact=${first.contact}`)).toEqual([second, first.conversation]);
    expect(await listed(`sender=${first.sender.id}`)).toEqual([third, first.conversation]);
    expect(await listed(`sender=${sender.id}&contact=${first.contact}`)).toEqual([second]);
    expect(await listed(`contact=${unusedId("ct")}`)).toEqual([]);
    expect(await app.get("/v1/conversations?sender=7")).toMatchObject(invalid("sender"));
  });

  test("takes metadata and a record of consent, each without touching the other", async () => {
    const live = await cluster.liveApp();
    const { conversation } = (await start(live)).body;
    const patch = (body) => live.app.patch(`/v1/conversations/${conversation}`, body);
    expect((await patch({ metadata: { a: "1", b: "2" } })).body).toMatchObject({ opted_in: false });
    expect((await patch({ opted_in: true, metadata: null })).body).toMatchObject({
      opted_in: true,
      metadata: { a: "1" },
    });
    const { status, body } = await patch({ metadata: { c: "3" } });
    expect([status, body.opted_in, body.metadata]).toEqual([200, true, { c: "3" }]);
    expect(await show(live.app, conversation)).toEqual(body);
    expect(await patch({ metadata: { a: "x".repeat(501) } })).toMatchObject(invalid("metadata.a"));
    expect(await patch({ opted_in: "yes" })).toMatchObject(invalid("opted_in"));
  });

  test("loses its consent when the contact blocks the bot, until they write again", async () => {
    const { app, person, conversation } = await cluster.liveChat();
    await person.act({ block: true });
    const { body } = await app.send(conversation, "Hi");
    expect((await app.outcome(body.id)).error).toMatchObject({ type: "permission", channel_code: "contact_blocked" });
    expect((await show(app, conversation)).opted_in).toBe(false);
    await person.say("Sorry");
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Sorry");
    expect((await show(app, conversation)).opted_in).toBe(true);
  });
});

describe("history", () => {
  test("holds both directions with their current status, newest first, and no refused send", async () => {
    const { app, conversation } = await cluster.liveChat();
    const sent = await app.outcome((await app.send(conversation, "Welcome")).body.id);
    await app.send(conversation, "x".repeat(4097));
    const { data } = (await app.get(`/v1/conversations/${conversation}/messages`)).body;
    expect(data).toEqual([
      sent,
      {
        id: anId("msg"),
        conversation,
        direction: "in",
        status: "received",
        content: { type: "text", text: "Hello" },
        livemode: true,
        channel_message_id: expect.any(String),
        created_at: aTime,
        updated_at: aTime,
      },
    ]);
    expect((await app.get(`/v1/messages/${data[1].id}`)).body).toEqual(data[1]);
  });

  test("leaves out the join and the service's answer to it", async () => {
    const { app, conversation } = await cluster.chat();
    expect((await app.get(`/v1/conversations/${conversation}/messages`)).body).toEqual({ data: [], has_more: false });
    expect((await show(app, conversation)).opted_in).toBe(true);
  });

  test("is the only place that `reply_to` can point to", async () => {
    const { app, conversation } = await cluster.chat();
    const elsewhere = await app.send((await cluster.join(app)).conversation, "Hi");
    for (const reply_to of [elsewhere.body.id, unusedId("msg")]) {
      expect(await app.send(conversation, "Hi", { reply_to })).toMatchObject(
        refusal(404, "not_found", { param: "reply_to" }),
      );
    }
  });
});

describe("capabilities", () => {
  test("are the same by conversation and by channel, and Telegram's window is always open", async () => {
    const { app, conversation } = await cluster.chat();
    cluster.clock.advance({ days: 2 });
    const { body } = await app.get(`/v1/capabilities?conversation=${conversation}`);
    expect(body).toEqual({
      channel: "telegram",
      window: { open: true },
      content: expect.objectContaining({ text: "native", template: "unsupported" }),
      actions: expect.objectContaining({ reply_to: true }),
      limits: expect.objectContaining({ text_characters: 4096 }),
    });
    expect((await app.get("/v1/capabilities?channel=telegram")).body).toEqual(body);
  });

  test("name the text limit that the gate holds to", async () => {
    const { app, person, conversation } = await cluster.chat();
    const limit = (await app.get("/v1/capabilities?channel=telegram")).body.limits.text_characters;
    expect(await app.send(conversation, "🙂".repeat(limit + 1))).toMatchObject(refusal(422, "unsupported_content"));
    await app.send(conversation, "🙂".repeat(limit));
    expect((await person.next()).text).toBe("🙂".repeat(limit));
  });

  test.each([
    ["", invalid("conversation")],
    ["channel=fax", invalid("channel")],
    ["channel=whatsapp", refusal(501, "not_implemented")],
    [`conversation=${unusedId("conv")}`, NOT_FOUND],
  ])("?%s is refused", async (query, expected) => {
    expect(await (await cluster.sandboxApp()).get(`/v1/capabilities?${query}`)).toMatchObject(expected);
  });
});

describe("POST /v1/messages", () => {
  test("reaches an existing conversation by contact or by address", async () => {
    const { app, sender, person, conversation, contact } = await cluster.liveChat();
    for (const to of [{ contact }, { address: `${person.id}`, contact: null }]) {
      const answer = await app.post("/v1/messages", { sender: sender.id, to, content: "Hi", metadata: { a: "1" } });
      expect(answer).toMatchObject({ status: 202, body: { conversation, status: "queued", metadata: { a: "1" } } });
    }
    expect(await person.nextTexts(2)).toEqual(["Hi", "Hi"]);
  });

  test("to someone who never started the bot is accepted, and Telegram fails it", async () => {
    const live = await cluster.liveApp();
    const person = cluster.person(live.bot.username);
    const { body } = await start(live, person.id, "Anyone there?");
    expect(await live.app.outcome(body.id)).toMatchObject({ status: "failed", error: { type: "permission" } });
    const before = await show(live.app, body.conversation);
    expect(before.opted_in).toBe(false);
    expect(before).not.toHaveProperty("last_inbound_at");

    await person.say("Now I am", { name: "Ada" });
    expect(await live.app.nextEvent("conversation.started")).toMatchObject({
      conversation: { id: body.conversation },
      data: { via: "message", contact: { id: before.contact, display_name: "Ada" } },
    });
    expect((await show(live.app, body.conversation)).opted_in).toBe(true);
  });

  test("to a known contact from another sender begins another conversation", async () => {
    const first = await cluster.liveChat();
    const { app, sender } = await cluster.liveApp(first.owner);
    const { body } = await app.post("/v1/messages", {
      sender: sender.id,
      to: { contact: first.contact },
      content: "Hi",
    });
    expect(await show(app, body.conversation)).toMatchObject({ sender: sender.id, contact: first.contact });
  });

  test("to one new person, many at once through two gates, begins one conversation", async () => {
    const live = await cluster.liveApp();
    await extraRole(cluster, "gate");
    const answers = await times(8, (index) => start(live, 7, `${index}`));
    expect(tally(answers)).toEqual({ 202: 8 });
    const { data } = (await live.app.get("/v1/conversations")).body;
    expect(data).toHaveLength(1);
    expect(textsOf((await live.app.get(`/v1/conversations/${data[0].id}/messages`)).body.data)).toHaveLength(8);
  });

  test("on the sandbox reaches only those who joined, and a refusal leaves no contact behind", async () => {
    const { app, person, conversation, contact } = await cluster.chat();
    const [sender] = (await app.get("/v1/senders")).body.data;
    expect(await start({ app, sender }, person.id)).toMatchObject({ status: 202, body: { conversation } });
    for (const address of [7, (await cluster.chat()).person.id]) {
      const answer = await start({ app, sender }, address);
      expect(answer).toMatchObject(forbidden("not_joined"));
      expect(answer.body.error).not.toHaveProperty("conversation");
    }
    expect(idsOf((await app.get("/v1/contacts")).body.data)).toEqual([contact]);
  });

  test("names what is wrong with its sender or recipient", async () => {
    const { app, sender, contact } = await cluster.liveChat();
    const foreign = await cluster.liveChat();
    for (const [more, expected] of [
      [{ sender: undefined }, invalid("sender")],
      [{ to: undefined }, invalid("to")],
      [{ to: {} }, invalid("to")],
      [{ to: "7" }, invalid("to")],
      [{ to: { contact, address: "7" } }, invalid("to")],
      [{ to: { address: 7 } }, invalid("to.address")],
      [{ to: { address: "@ada" } }, invalid("to.address")],
      [{ to: { address: "-100123" } }, invalid("to.address")],
      [{ to: { contact: foreign.contact } }, refusal(404, "not_found", { param: "to.contact" })],
      [{ sender: foreign.sender.id }, refusal(404, "not_found", { param: "sender" })],
      [{ sender: unusedId("snd") }, refusal(404, "not_found", { param: "sender" })],
    ]) {
      expect(
        await app.post("/v1/messages", { sender: sender.id, to: { contact }, content: "Hi", ...more }),
      ).toMatchObject(expected);
    }
  });
});
