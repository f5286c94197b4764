import { COMMAND_STREAM } from "@switchboard/core/commands/command";
import { addWork } from "@switchboard/shared/runtime/streams";
import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import {
  eventually,
  extraApi,
  extraRole,
  forbidden,
  freezeClock,
  NOT_FOUND,
  pauseRole,
  refusal,
  start,
  tally,
  textsOf,
  times,
} from "../support/spec.ts";

const cluster = useCluster();
const once = { "idempotency-key": "once" };
const allowanceOf = async (app) => (await app.get("/v1/app")).body.allowance;

describe("mode", () => {
  test("a test key cannot use a dedicated sender, nor a live key a shared one", async () => {
    const { owner, sender, person } = await cluster.liveChat();
    const [shared] = (await owner.test.get("/v1/senders")).body.data;
    await cluster.join(owner.test, person.on(undefined));
    for (const wrong of [
      { app: owner.test, sender },
      { app: owner.live, sender: shared },
    ]) {
      expect(await start(wrong, person.id)).toMatchObject(forbidden("wrong_mode", { sender: wrong.sender.id }));
      expect(await wrong.app.get(`/v1/senders/${wrong.sender.id}`)).toMatchObject(forbidden("wrong_mode"));
    }
  });

  test("the other mode's conversation does not exist", async () => {
    const { owner, conversation } = await cluster.liveChat();
    const joined = await cluster.join(owner.test);
    expect(await owner.test.send(conversation, "Hi")).toMatchObject(NOT_FOUND);
    expect(await owner.live.send(joined.conversation, "Hi")).toMatchObject(NOT_FOUND);
  });
});

test("a pending sender sends nothing", async () => {
  const { app, sender, conversation } = await cluster.liveChat();
  await cluster.sql`update senders set status = 'pending' where id = ${sender.id}`;
  expect(await app.send(conversation, "Hi")).toMatchObject(forbidden("sender_pending"));
});

test("a contact who joins another app is out of reach until they join again", async () => {
  const { app, person, conversation } = await cluster.chat();
  await cluster.join((await cluster.operatorApp()).test, person);
  expect(await app.send(conversation, "Gone?")).toMatchObject(forbidden("not_joined", { conversation }));
  expect((await cluster.join(app, person)).conversation).toBe(conversation);
  await app.send(conversation, "Welcome back");
  expect((await person.next()).text).toBe("Welcome back");
});

describe("the anonymous allowance", () => {
  test("is exactly 50 messages, under a race through two gates and an emptied Redis", async () => {
    const app = await cluster.sandboxApp();
    const { person, conversation } = await cluster.join(app);
    await extraRole(cluster, "gate");
    // Most of it is spent first, so that the race is over the last places.
    for (let round = 0; round < 4; round++) await times(10, () => app.send(conversation, "Hi"));
    expect(tally(await times(25, () => app.send(conversation, "Hi")))).toEqual({ 202: 10, 403: 15 });
    expect((await allowanceOf(app)).messages).toEqual({ limit: 50, used: 50, remaining: 0 });
    await eventually(() => app.events("type=message.sent")).toHaveLength(50);
    expect(textsOf(await person.received()).filter((text) => text === "Hi")).toHaveLength(50);

    await cluster.emptyRedis();
    expect(await app.send(conversation, "Hi")).toMatchObject(forbidden("sandbox_allowance_used"));
    await person.say("Still heard");
    expect((await app.nextEvent("message.received")).data.message.content.text).toBe("Still heard");
  });

  test("is not spent by inbound messages, refusals or repeats", async () => {
    const app = await cluster.sandboxApp();
    const { person, conversation } = await cluster.join(app);
    await person.say("Free");
    await app.nextEvent("message.received");
    await times(3, () => app.send(conversation, "Hi", {}, once));
    expect((await app.send(conversation, "x".repeat(4097))).status).toBe(422);
    expect((await allowanceOf(app)).messages).toEqual({ limit: 50, used: 1, remaining: 49 });
  });

  test("has room for one contact, who keeps counting after leaving", async () => {
    const app = await cluster.sandboxApp();
    const first = await cluster.join(app);
    expect((await allowanceOf(app)).contacts).toEqual({ limit: 1, used: 1 });
    await cluster.join(await cluster.sandboxApp(), first.person);
    const second = await cluster.join(app);
    expect(await app.send(second.conversation, "Hi")).toMatchObject(forbidden("sandbox_contact_limit"));
    expect(await allowanceOf(app)).toMatchObject({ contacts: { used: 1 }, messages: { used: 0 } });
  });

  test("is each app's own, for the same person too", async () => {
    const [first, second] = await times(2, () => cluster.sandboxApp());
    const { person, conversation } = await cluster.join(first);
    await first.send(conversation, "Hi");
    await person.next();
    await cluster.join(second, person);
    expect(await allowanceOf(second)).toMatchObject({ contacts: { used: 1 }, messages: { used: 0 } });
  });
});

describe("pacing, at 2 sends a second", () => {
  const paced = useCluster({ env: { TELEGRAM_SENDS_PER_SECOND: "2" } });

  test("lets a burst of 10 through two gates, then the rate", async () => {
    const { app, sender, conversation } = await paced.liveChat();
    const other = await paced.liveChat();
    await extraRole(paced, "gate");
    freezeClock(paced);
    expect(tally(await times(15, () => app.send(conversation, "Hi")))).toEqual({ 202: 10, 429: 5 });
    const refused = await start({ app, sender });
    expect(refused).toMatchObject({
      ...refusal(429, "rate_limited", { retry_after: 1, sender: sender.id }),
      headers: { "retry-after": "1", "ratelimit-limit": paced.env.KEY_REQUESTS_PER_MINUTE },
    });
    expect(Number(refused.headers["ratelimit-remaining"])).toBeGreaterThan(0);
    expect((await app.get("/v1/contacts")).body.data).toHaveLength(1);
    expect((await other.app.send(other.conversation, "Hi")).status).toBe(202);

    paced.clock.advance({ seconds: 1 });
    expect(tally(await times(5, () => app.send(conversation, "Hi")))).toEqual({ 202: 2, 429: 3 });
  });

  test("is not drawn on by refusals or repeats, and a paced send spends no allowance or key", async () => {
    const app = await paced.sandboxApp();
    const { conversation } = await paced.join(app);
    freezeClock(paced);
    expect(tally(await times(12, () => app.send(conversation, "x".repeat(4097))))).toEqual({ 422: 12 });
    expect(tally(await times(12, () => app.send(conversation, "Hi", {}, once)))).toEqual({ 202: 12 });
    expect(tally(await times(12, () => app.send(conversation, "Hi")))).toEqual({ 202: 9, 429: 3 });
    expect((await app.send(conversation, "Hi", {}, once)).status).toBe(202);

    const late = () => app.send(conversation, "Late", {}, { "idempotency-key": "late" });
    expect((await late()).status).toBe(429);
    expect((await allowanceOf(app)).messages.used).toBe(10);
    paced.clock.advance({ seconds: 1 });
    expect((await late()).status).toBe(202);
  });
});

describe("with no gate running", () => {
  async function sendToNobody() {
    const app = await cluster.sandboxApp();
    const chat = await cluster.join(app);
    const api = await extraApi(cluster);
    api.runtime.timing.commandDeadlineMs = 200;
    const impatient = api.client(app.key);
    const earlier = () => impatient.send(chat.conversation, "Earlier", {}, { "idempotency-key": "earlier" });
    await app.outcome((await app.send(chat.conversation, "Earlier", {}, { "idempotency-key": "earlier" })).body.id);
    await chat.person.next();
    const resume = await pauseRole(cluster, "gate");
    return { app, ...chat, earlier, resume, answer: await impatient.send(chat.conversation, "Lost", {}, once) };
  }

  test("a send is 503 and may be repeated, and an accepted one still replays", async () => {
    const { app, person, conversation, earlier, resume, answer } = await sendToNobody();
    expect(answer).toMatchObject({ ...refusal(503, "api_error", { retry_after: 1 }), headers: { "retry-after": "1" } });
    expect(await earlier()).toMatchObject({ status: 202, headers: { "idempotent-replayed": "true" } });
    await resume();
    const repeat = await app.send(conversation, "Lost", {}, once);
    expect([repeat.status, repeat.headers["idempotent-replayed"]]).toEqual([202, undefined]);
    await app.send(conversation, "Next");
    expect(await person.nextTexts(2)).toEqual(["Lost", "Next"]);
  });

  test("a gate that comes late sends nothing, even if its clock says that there is time", async () => {
    const { app, person, conversation, resume } = await sendToNobody();
    const { redis, redisKey } = cluster.runtime;
    const [[, [, items]]] = await redis.xrevrange(redisKey(COMMAND_STREAM), "+", "-", "COUNT", 1);
    const [envelope] = JSON.parse(items);
    expect(textsOf(envelope.command.sends)).toEqual(["Lost"]);
    await addWork(cluster.runtime, COMMAND_STREAM, [{ ...envelope, deadline: Date.now() + 60_000 }]);
    await resume();

    await app.send(conversation, "Next");
    expect((await person.next()).text).toBe("Next");
    expect(textsOf((await app.get(`/v1/conversations/${conversation}/messages`)).body.data)).toEqual([
      "Next",
      "Earlier",
    ]);
    expect((await allowanceOf(app)).messages.used).toBe(2);
  });
});
