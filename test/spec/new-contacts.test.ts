import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { eventually, extraRole, freezeClock, refusal, start, tally, times } from "../support/spec.ts";

const HOUR = 3600;
const waitFor = (type, { sender }, seconds) => ({
  ...refusal(429, type, { sender: sender.id, retry_after: seconds }),
  headers: { "retry-after": `${seconds}` },
});

describe("budgets of 3 an hour and 5 a day per sender, and 7 a day per plan", () => {
  const cluster = useCluster({
    env: { NEW_CONTACTS_PER_HOUR: "3", NEW_CONTACTS_PER_DAY: "5", FREE_PLAN_NEW_CONTACTS_PER_DAY: "7" },
  });
  const overBudget = (live, seconds) => waitFor("new_contact_limit", live, seconds);
  const race = async (count, ...lives) => tally(await times(count, (index) => start(lives[index % lives.length])));

  test("a sender's are exact through two gates, outlive Redis, and clear when `retry_after` says", async () => {
    const live = await cluster.liveApp();
    await extraRole(cluster, "gate");
    freezeClock(cluster);
    expect(await race(10, live)).toEqual({ 202: 3, 429: 7 });
    await cluster.emptyRedis();
    cluster.clock.advance({ minutes: 59 });
    expect(await start(live)).toMatchObject(overBudget(live, 60));

    cluster.clock.advance({ minutes: 1 });
    expect(await race(10, live)).toEqual({ 202: 2, 429: 8 });
    expect(await start(live)).toMatchObject(overBudget(live, 23 * HOUR));
    cluster.clock.advance({ hours: 23 });
    expect(await race(10, live)).toEqual({ 202: 3, 429: 7 });
    expect((await live.app.get("/v1/contacts")).body.data).toHaveLength(8);
  });

  test("a burst far past a budget is answered whole, and exactly", async () => {
    expect(await race(100, await cluster.liveApp())).toEqual({ 202: 3, 429: 97 });
  });

  test("the plan's is shared exactly by an account's apps, and by no other account", async () => {
    const lives = await times(3, async () => cluster.liveApp(await cluster.operatorApp("App", "owner@example.com")));
    await extraRole(cluster, "gate");
    freezeClock(cluster);
    expect(await race(15, ...lives)).toEqual({ 202: 7, 429: 8 });
    await cluster.emptyRedis();
    cluster.clock.advance({ hours: 2 });
    expect(await start(lives[0])).toMatchObject(overBudget(lives[0], 22 * HOUR));
    expect((await start(await cluster.liveApp())).status).toBe(202);
  });

  test("writing to someone who has written is no start, by either route", async () => {
    const live = await cluster.liveChat();
    await start(live, live.person.id);
    expect(await race(4, live)).toEqual({ 202: 3, 429: 1 });
    expect((await start(live, live.person.id)).status).toBe(202);
    expect((await live.app.send(live.conversation, "Hi")).status).toBe(202);
  });

  test("a refusal, a repeat and a second message to the same person spend nothing", async () => {
    const live = await cluster.liveApp();
    expect(tally(await times(3, (index) => start(live, 100 + index, "x".repeat(4097))))).toEqual({ 422: 3 });
    await times(3, () => start(live, 7, "Hi", { "idempotency-key": "once" }));
    await start(live, 7, "Hi again");
    expect(await race(4, live)).toEqual({ 202: 2, 429: 2 });
  });

  test("connecting the bot again does not refill them", async () => {
    const live = await cluster.liveApp();
    await race(3, live);
    await live.app.delete(`/v1/senders/${live.sender.id}`);
    await live.app.post("/v1/senders", { channel: "telegram", bot_token: live.bot.token });
    expect(await start(live)).toMatchObject(refusal(429, "new_contact_limit"));
  });
});

describe("abuse signals", () => {
  const cluster = useCluster({ env: { NEW_CONTACTS_PER_HOUR: "100", NEW_CONTACTS_PER_DAY: "100" } });
  const changes = (app) => app.events("type=sender.status_changed");

  /** The whole course of a throttle that has just been, or is about to be, tripped. The clock must be frozen. */
  async function expectThrottle(live, reason) {
    const { app, sender, conversation, person } = live;
    const began = await app.nextEvent("sender.status_changed");
    const throttled_until = new Date(cluster.clock.now() + HOUR * 1000).toISOString();
    expect(began.data).toMatchObject({
      previous_status: "active",
      reason,
      sender: { status: "throttled", throttled_until },
    });
    expect((await app.get(`/v1/senders/${sender.id}`)).body).toEqual(began.data.sender);

    cluster.clock.advance({ minutes: 59 });
    expect(await start(live)).toMatchObject(waitFor("sender_throttled", live, 60));
    await app.send(conversation, "A reply");
    await start(live, person.id, "Another");
    expect(await person.nextTexts(2)).toEqual(["A reply", "Another"]);

    cluster.clock.advance({ minutes: 1 });
    const ended = await app.nextEvent("sender.status_changed", () => true, began.id);
    expect([ended.data.previous_status, ended.data.sender]).toEqual(["throttled", sender]);
    // What led to the throttle does not count again.
    for (const _ of [1, 2]) expect((await start(live)).status).toBe(202);
    expect(await changes(app)).toHaveLength(2);
  }

  test("the same text to 10 new contacts throttles, exactly and once, through two gates", async () => {
    const live = await cluster.liveChat();
    await extraRole(cluster, "gate");
    freezeClock(cluster);
    const answers = await times(14, (index) => start(live, 100 + index, index % 2 ? "Buy now" : "BUY  NOW\n"));
    expect(tally(answers)).toEqual({ 202: 10, 429: 4 });
    await expectThrottle(live, "same_text_to_many");
  });

  test("20 starts that nobody answered within an hour throttle", async () => {
    const live = await cluster.liveChat();
    freezeClock(cluster);
    expect(tally(await times(20, () => start(live)))).toEqual({ 202: 20 });
    expect(await changes(live.app)).toEqual([]);
    cluster.clock.advance({ hours: 1 });
    await start(live);
    await expectThrottle(live, "unanswered_starts");
  });

  test("starts that some people answer do not", async () => {
    const live = await cluster.liveApp();
    const people = await times(20, () => cluster.person(live.bot.username));
    await times(20, (index) => start(live, people[index].id));
    await times(2, (index) => people[index].say("Thanks"));
    await eventually(() => live.app.events("type=message.received")).toHaveLength(2);
    cluster.clock.advance({ hours: 1 });
    for (const _ of [1, 2]) expect((await start(live)).status).toBe(202);
  });

  test("5 blocks throttle, with no send to notice them", async () => {
    const live = await cluster.liveChat();
    freezeClock(cluster);
    await times(5, async () => {
      const person = cluster.person(live.bot.username);
      await person.say("Hi");
      await person.act({ block: true });
    });
    await expectThrottle(live, "blocked_by_contacts");
  });

  test("a throttle outlasts connecting the bot again", async () => {
    const live = await cluster.liveApp();
    await times(10, (index) => start(live, 100 + index, "Buy now"));
    await live.app.delete(`/v1/senders/${live.sender.id}`);
    const { body } = await live.app.post("/v1/senders", { channel: "telegram", bot_token: live.bot.token });
    expect(body.status).toBe("throttled");
    expect(await start(live)).toMatchObject(refusal(429, "sender_throttled"));
  });
});
