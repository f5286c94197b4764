import { Switchboard } from "@switchboard/client";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";
import { eventually, NOT_FOUND, pauseRole, placesHolding, textsOf } from "../support/spec.ts";
import { SUPERSEDED } from "../support/turns.ts";
import { openGroup } from "./helpers.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });

test("each writer has a turn of their own, which only their own message supersedes", async () => {
  const { ada, bob, next, answer, hears, sent, claim } = await openGroup(cluster, { groups: "all" });
  await ada.say("A1");
  const first = await next();
  for (const text of ["B1", "B2"]) await bob.say(text);
  await hears("B2");
  const second = await next();
  expect([first.text, second.text]).toEqual(["A1", "B1\nB2"]);
  await bob.say("B3");
  await hears("B3");
  expect((await answer(first, { reply: "To Ada" })).status).toBe(200);
  expect(await answer(second, { reply: "Stale" })).toMatchObject(SUPERSEDED);
  const third = await next();
  expect(third.text).toBe("B1\nB2\nB3");
  await answer(third, { reply: "To Bob" });
  expect(textsOf(await sent(2))).toEqual(["To Ada", "To Bob"]);
  expect(await claim()).toEqual([]);
});

test("if_latest goes by the writer of the message that it names", async () => {
  const { app, ada, bob, conversation, hears } = await openGroup(cluster, { groups: "all" });
  await ada.say("A1");
  await bob.say("B1");
  await hears("B1");
  const if_latest = (await hears("A1")).data.message.id;
  expect((await app.outcome((await app.send(conversation, "Fresh", { if_latest })).body.id)).status).toBe("sent");
  await ada.say("A2");
  await hears("A2");
  expect(await app.send(conversation, "Stale", { if_latest })).toMatchObject(SUPERSEDED);
});

test("someone else's slow download does not hold up an answer", async () => {
  const { bot, ada, bob, next, answer, sent } = await openGroup(cluster, { groups: "all" });
  await ada.say("A1");
  const turn = await next();
  await cluster.fault({ bot: bot.username, method: "download", mode: "delay", seconds: 60 });
  await bob.act({ photo: true });
  await eventually(cluster.faultsLeft).toBe(0);
  await answer(turn, { reply: "To Ada" });
  expect(textsOf(await sent(1))).toEqual(["To Ada"]);
  await cluster.clearFaults();
});

test("a hand-off takes every writer's turn, and a hand-back opens them again", async () => {
  const { app, ada, bob, conversation, next, get } = await openGroup(cluster, { groups: "all" });
  await ada.say("A1");
  await bob.say("B1");
  const turns = [await next(), await next()];
  await app.patch(`/v1/conversations/${conversation}`, { control: "human" });
  for (const turn of turns) expect((await get(turn)).status).toBe("taken_over");
  await app.patch(`/v1/conversations/${conversation}`, { control: "agent" });
  expect([await next(), await next()].map(({ text, reason }) => `${text} ${reason}`).sort()).toEqual([
    "A1 handed_back",
    "B1 handed_back",
  ]);
});

test("staff's reply answers everyone", async () => {
  const { app, ada, bob, conversation, claim, hears } = await openGroup(cluster, { groups: "all" });
  await claim();
  await ada.say("A1");
  await bob.say("B1");
  await hears("B1");
  await app.send(conversation, "Here", { author: "human" });
  expect(await claim()).toEqual([]);
});

test("a webhook that holds turns gets each writer's burst apart, and each gets one answer", async () => {
  const { app, ada, bob, sent, hears } = await openGroup(cluster, { groups: "all" });
  await subscribe(app, ({ data }) => ({ reply: textsOf(data.burst).join("+") }), {
    ack_timeout_seconds: 30,
    merge_window_ms: 100,
  });
  const resume = await pauseRole(cluster, "dispatcher");
  for (const [who, text] of [
    [ada, "A1"],
    [bob, "B1"],
    [ada, "A2"],
    [bob, "B2"],
  ])
    await who.say(text);
  await hears("B2");
  await resume();
  expect(textsOf(await sent(2))).toEqual(["A1+A2", "B1+B2"]);
});

test("a streamed answer shows as typing, and arrives as one message", async () => {
  const { app, ada, group, conversation, sent, hears } = await openGroup(cluster);
  await ada.say("Jeeves, a story");
  await hears("Jeeves, a story");
  const chat = () => cluster.simulate("GET", `/groups/${group.id}/chat`);
  async function* pieces() {
    yield "Once upon ";
    await eventually(async () => (await chat()).typing).toBe(true);
    yield "a time";
  }
  await new Switchboard({ url: cluster.url, key: app.key }).messages.stream(conversation, pieces());
  expect(textsOf(await sent(1))).toEqual(["Once upon a time"]);
});

test("erasing a person removes what they wrote in groups, and nothing of the others", async () => {
  const { app, ada, bob, conversation, next, answer, names, hears, claim } = await openGroup(cluster, {
    groups: "context",
  });
  await ada.say("ada_words in passing");
  await ada.act({ photo: true, caption: "Jeeves, ada_words" });
  const hers = await next();
  await bob.say("Jeeves, bob_words");
  const his = await next();
  await app.delete(`/v1/contacts/${hers.from.id}`);
  await eventually(() => placesHolding(cluster, ["ada_words", String(ada.id)])).toEqual([]);
  expect(await answer(hers, { reply: "Too late" })).toMatchObject(NOT_FOUND);
  expect((await app.get(`/v1/files/${hers.messages[0].content.file_id}`)).status).toBe(404);
  expect((await answer(his, { reply: "To Bob" })).body).toMatchObject({ text: "Jeeves, bob_words", history: [] });
  expect((await hears("Jeeves, bob_words")).conversation.title).toBe("Family");
  expect(await names(conversation)).toEqual(["Bob"]);
  expect(await claim()).toEqual([]);
});

test("erasing a person takes with it what waits for a download or a webhook", async () => {
  const { app, bot, ada, bob, hears } = await openGroup(cluster, { groups: "all" });
  const hook = await subscribe(app);
  const resume = await pauseRole(cluster, "dispatcher");
  await ada.say("waiting_words 1");
  const { from } = (await hears("waiting_words 1")).data.message;
  await cluster.fault({ bot: bot.username, method: "download", mode: "delay", seconds: 60 });
  await ada.act({ photo: true, caption: "waiting_words 2" });
  await eventually(cluster.faultsLeft).toBe(0);
  // A poller that stores more of theirs holds the contact, and then needs the lane. An erasure that held it would deadlock.
  const { erasing } = await cluster.sql.begin(async (sql) => {
    await sql`select from contacts where id = ${from} for key share`;
    const erasing = app.delete(`/v1/contacts/${from}`);
    const blocked = () => sql`select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`;
    await expect.poll(blocked, { interval: 5 }).toHaveLength(1);
    await sql`select from lanes where kind = 'inbound' for no key update nowait`;
    return { erasing };
  });
  expect((await erasing).status).toBe(200);
  await eventually(() => placesHolding(cluster, ["waiting_words"])).toEqual([]);
  await bob.say("Still here");
  await Promise.all([cluster.clearFaults(), resume()]);
  expect((await hook.next()).event.data.message.content.text).toBe("Still here");
  expect(await placesHolding(cluster, ["waiting_words"])).toEqual([]);
});
