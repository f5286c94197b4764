import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { simulatorCall } from "../support/person.ts";
import {
  anId,
  aTime,
  eventually,
  forbidden,
  invalid,
  NOT_FOUND,
  pauseRole,
  refusal,
  start,
  tally,
  textsOf,
  times,
  untilResting,
} from "../support/spec.ts";

const cluster = useCluster();
const connect = (app, bot_token) => app.post("/v1/senders", { channel: "telegram", bot_token });
const revoke = (bot) => simulatorCall(cluster.simulator.url, "POST", `/bots/${bot.username}/revoke`, {});
const becomes = (app, status) => app.nextEvent("sender.status_changed", ({ data }) => data.sender.status === status);
const changes = async (app) =>
  (await app.events("type=sender.status_changed")).map(({ data }) => `${data.previous_status} > ${data.sender.status}`);
const heard = async (app) => textsOf((await app.events("type=message.received")).map(({ data }) => data.message));
const hears = (app, text) => app.nextEvent("message.received", ({ data }) => data.message.content.text === text);

/** Queues messages behind a channel that asks for a minute's rest. */
async function queue({ app, bot, conversation }, texts) {
  await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 60 });
  const ids = [];
  for (const text of texts) ids.push((await app.send(conversation, text)).body.id);
  await untilResting(cluster, conversation);
  return ids;
}

describe("connecting a bot", () => {
  test("gives a dedicated sender that carries a conversation", async () => {
    const { live } = await cluster.operatorApp();
    const bot = await cluster.newBot();
    const { status, body } = await connect(live, bot.token);
    expect(status).toBe(201);
    expect(body).toEqual({
      id: anId("snd"),
      channel: "telegram",
      kind: "dedicated",
      groups: "off",
      wake_words: [],
      status: "active",
      livemode: true,
      display_name: expect.any(String),
      address: { username: bot.username, link: `${cluster.simulator.url}/${bot.username}` },
      can_start: true,
      access: "open",
      created_at: aTime,
    });
    expect((await live.get(`/v1/senders/${body.id}`)).body).toEqual(body);
    expect((await live.get("/v1/senders")).body).toEqual({ data: [body], has_more: false });

    const person = cluster.person(bot.username);
    await person.say("Hello");
    const { conversation } = await hears(live, "Hello");
    expect(await live.events()).toMatchObject([
      { type: "conversation.started", livemode: true, data: { via: "message" }, conversation: { sender: body.id } },
      { type: "message.received", livemode: true },
    ]);
    await live.send(conversation.id, "Welcome");
    expect((await person.next()).text).toBe("Welcome");
  });

  test("several times, even at once, gives one sender and no event", async () => {
    const { live } = await cluster.operatorApp();
    const { token } = await cluster.newBot();
    const answers = await times(4, (index) => connect(live, index % 2 ? token : ` bot${token}\n`));
    expect(tally(answers)).toEqual({ 201: 1, 200: 3 });
    expect((await live.get("/v1/senders")).body.data).toHaveLength(1);
    expect(await changes(live)).toEqual([]);
  });

  test.each(["123456:not-a-real-token", "not a token", 42, undefined])("refuses the token %s", async (token) => {
    const { live } = await cluster.operatorApp();
    const answer = await connect(live, token);
    expect(answer).toMatchObject(invalid("bot_token"));
    expect(answer.text).not.toContain("not-a-real-token");
    expect((await live.get("/v1/senders")).body.data).toEqual([]);
  });

  test("refuses the sandbox's bot, which goes on working", async () => {
    const { live, test: app } = await cluster.operatorApp();
    expect(await connect(live, cluster.simulator.sandboxBot.token)).toMatchObject(forbidden("sandbox_sender"));
    expect((await cluster.join(app)).conversation).toEqual(anId("conv"));
  });

  test("needs a live key, and an account", async () => {
    const { token } = await cluster.newBot();
    expect(await connect((await cluster.operatorApp()).test, token)).toMatchObject(forbidden("wrong_mode"));
    expect(await connect(await cluster.sandboxApp(), token)).toMatchObject(forbidden("sign_in_required"));
  });
});

describe("other channels", () => {
  test("WhatsApp is 501 for any key", async () => {
    const { live, test: app } = await cluster.operatorApp();
    for (const client of [live, app, await cluster.sandboxApp()]) {
      for (const more of [
        {},
        { phone_number_id: "1", business_account_id: "2", access_token: "a", app_secret: "b" },
        { phone_number_id: 1, extra: true },
      ]) {
        expect(await client.post("/v1/senders", { channel: "whatsapp", ...more })).toMatchObject(
          refusal(501, "not_implemented"),
        );
      }
    }
  });

  test("an iMessage line is the operator's to connect, and no other channel exists", async () => {
    const { live } = await cluster.operatorApp();
    expect(await live.post("/v1/senders", { channel: "imessage" })).toMatchObject(forbidden("operator_only"));
    for (const body of [{ channel: "fax" }, {}])
      expect(await live.post("/v1/senders", body)).toMatchObject(invalid("channel"));
  });

  test("a Telegram sender has no templates, to submit or to send", async () => {
    const live = await cluster.liveChat();
    const template = {
      sender: live.sender.id,
      name: "welcome",
      language: "en",
      components: [{ type: "body", text: "Hi" }],
    };
    const submit = (more) => live.app.post("/v1/templates", { ...template, ...more });
    expect(await submit({ category: "utility" })).toMatchObject(refusal(422, "unsupported_content"));
    expect(await submit({ name: "Welcome!" })).toMatchObject(invalid("name"));
    expect(await submit({ components: [] })).toMatchObject(invalid("components"));
    expect((await live.app.get("/v1/templates")).body).toEqual({ data: [], has_more: false });

    const content = { type: "template", name: "welcome", language: "en" };
    const unsupported = refusal(422, "unsupported_content", { param: "content.type" });
    expect(await live.app.send(live.conversation, content)).toMatchObject(unsupported);
    expect(await start(live, 7, content)).toMatchObject(unsupported);
  });
});

describe("a refused token flags the sender", () => {
  test("when polling; a new token restores it, with what people wrote meanwhile", async () => {
    const live = await cluster.liveChat();
    const { app, bot, sender, person, conversation } = live;
    const resume = await pauseRole(cluster, "poller");
    const { token } = await revoke(bot);
    await resume();
    const event = await becomes(app, "flagged");
    expect(event).toMatchObject({ livemode: true, data: { previous_status: "active", reason: "token_refused" } });
    expect(event).not.toHaveProperty("conversation");
    expect((await app.get(`/v1/senders/${sender.id}`)).body).toEqual(event.data.sender);
    expect(await app.send(conversation, "Hi")).toMatchObject(forbidden("sender_flagged", { sender: sender.id }));
    expect(await start(live)).toMatchObject(forbidden("sender_flagged"));

    await person.say("Meanwhile");
    expect(await connect(app, bot.token)).toMatchObject(invalid("bot_token"));
    const restored = await connect(app, token);
    expect([restored.status, restored.body]).toEqual([200, sender]);
    await hears(app, "Meanwhile");
    expect(await heard(app)).toEqual(["Hello", "Meanwhile"]);
    expect(await changes(app)).toEqual(["active > flagged", "flagged > active"]);
  });

  test("when sending; the message waits, and leaves once the sender is restored", async () => {
    const { app, bot, person, conversation } = await cluster.liveChat();
    await pauseRole(cluster, "poller");
    const { token } = await revoke(bot);
    const { body } = await app.send(conversation, "Patient");
    await becomes(app, "flagged");
    expect((await app.get(`/v1/messages/${body.id}`)).body.status).toBe("queued");
    await connect(app, token);
    expect((await app.outcome(body.id)).status).toBe("sent");
    expect(textsOf(await person.received())).toEqual(["Patient"]);
  });
});

describe("disconnecting", () => {
  test("bans the sender once, and keeps its history readable", async () => {
    const { app, sender, conversation } = await cluster.liveChat();
    for (const _ of [1, 2]) {
      expect(await app.delete(`/v1/senders/${sender.id}`)).toMatchObject({
        status: 200,
        body: { id: sender.id, status: "banned" },
      });
    }
    expect(await changes(app)).toEqual(["active > banned"]);
    expect(await app.send(conversation, "Hi")).toMatchObject(forbidden("sender_banned"));
    expect(textsOf((await app.get(`/v1/conversations/${conversation}/messages`)).body.data)).toEqual(["Hello"]);
  });

  test("is not for a test key, another app, or a sandbox sender", async () => {
    const { app, owner, sender } = await cluster.liveApp();
    const [shared] = (await owner.test.get("/v1/senders")).body.data;
    expect(await owner.test.delete(`/v1/senders/${sender.id}`)).toMatchObject(forbidden("wrong_mode"));
    expect(await (await cluster.operatorApp()).live.delete(`/v1/senders/${sender.id}`)).toMatchObject(NOT_FOUND);
    for (const client of [app, owner.test]) {
      expect(await client.delete(`/v1/senders/${shared.id}`)).toMatchObject(refusal(403, "permission"));
    }
    expect((await app.get("/v1/senders")).body.data).toEqual([sender]);
    expect((await owner.test.get("/v1/senders")).body.data).toEqual([shared]);
  });

  test("holds the queue, which leaves in order if the bot is back within 72 hours", async () => {
    const live = await cluster.liveChat();
    await queue(live, ["A", "B", "C"]);
    await live.app.delete(`/v1/senders/${live.sender.id}`);
    cluster.clock.advance({ hours: 72, minutes: -2 });
    const parked = () =>
      cluster.sql`select from lanes where name = ${live.conversation} and due_at > ${new Date(cluster.clock.now())}`;
    await eventually(parked).toHaveLength(1);
    expect(await live.person.received()).toEqual([]);

    await connect(live.app, live.bot.token);
    expect(await live.person.nextTexts(3)).toEqual(["A", "B", "C"]);
    expect(await changes(live.app)).toEqual(["active > banned", "banned > active"]);
  });

  test("for more than 72 hours fails what was queued, and new messages go", async () => {
    const live = await cluster.liveChat();
    const ids = await queue(live, ["A", "B"]);
    await live.app.delete(`/v1/senders/${live.sender.id}`);
    cluster.clock.advance({ hours: 72, minutes: 1 });
    await connect(live.app, live.bot.token);
    await live.app.send(live.conversation, "C");
    for (const id of ids) {
      const message = await live.app.outcome(id);
      expect(message).toMatchObject({
        status: "failed",
        error: { type: "outside_window", channel_code: "queued_too_long" },
      });
      expect((await live.app.get(`/v1/messages/${id}`)).body).toEqual(message);
    }
    expect((await live.person.next()).text).toBe("C");
  });
});

describe("a bot that another app connects", () => {
  test("is banned in the first, and each message reaches exactly one of them", async () => {
    const first = await cluster.liveChat();
    const { live: second } = await cluster.operatorApp();
    const resume = await pauseRole(cluster, "poller");
    await first.person.say("Unread at the move");
    const moved = await connect(second, first.bot.token);
    await resume();
    expect(moved).toMatchObject({ status: 201, body: { status: "active" } });
    expect(moved.body.id).not.toBe(first.sender.id);
    expect((await becomes(first.app, "banned")).data).toMatchObject({
      sender: { id: first.sender.id },
      reason: "moved_to_another_app",
    });
    expect(await first.app.send(first.conversation, "Hi")).toMatchObject(forbidden("sender_banned"));
    await hears(second, "Unread at the move");

    // This time under a running poll.
    expect(await connect(first.app, first.bot.token)).toMatchObject({ status: 200, body: { id: first.sender.id } });
    await first.person.say("Back again");
    expect((await hears(first.app, "Back again")).conversation.id).toBe(first.conversation);
    expect(await heard(first.app)).toEqual(["Hello", "Back again"]);
    expect(await heard(second)).toEqual(["Unread at the move"]);
    expect(await changes(second)).toEqual(["active > banned"]);
  });

  test("cannot be disconnected by the app that lost it", async () => {
    const first = await cluster.liveChat();
    const { live: second } = await cluster.operatorApp();
    await connect(second, first.bot.token);
    await first.app.delete(`/v1/senders/${first.sender.id}`);
    await first.person.say("Still here");
    expect((await hears(second, "Still here")).livemode).toBe(true);
  });
});

test("an unknown channel is told each known one, once", async () => {
  const { live } = await cluster.operatorApp();
  const { body } = await live.post("/v1/senders", { channel: "pigeon" });
  expect(body.error.message).toContain('must be one of "telegram", "whatsapp", "slack", "discord", "imessage".');
});
