import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { seedLongHistory } from "../../bench/support/long-history.ts";
import { delivery, push } from "../channels/whatsapp-helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { askForLink, download, png, uploaded } from "../support/files.ts";
import { subscribe } from "../support/receiver.ts";
import { eventually, idsOf, NOT_FOUND, placesHolding, untilResting } from "../support/spec.ts";
import { turnsOf } from "../support/turns.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });

const hears = (app, text, after = "") =>
  app.nextEvent("message.received", ({ data }) => data.message.content.text === text, after);
const erase = async ({ app, contact }) => expect((await app.delete(`/v1/contacts/${contact}`)).status).toBe(200);
const picture = ({ id }) => ({ type: "media", file_id: id });
const tomorrow = () => ({ send_at: new Date(cluster.clock.now() + 86_400_000).toISOString() });
const hasBytes = async ({ id }) =>
  (await readdir(join(cluster.env.DATA_DIR, "files"), { recursive: true })).some((path) => path.includes(id));
const unfinished = ({ conversation }) => cluster.sql`select from erasures where conversation_id = ${conversation}`;

/** A transaction that holds locks for as long as the test needs. */
const holding = (work) =>
  cluster.sql.begin(async (sql) => {
    await sql`set local idle_in_transaction_session_timeout = 0`;
    await work(sql);
  });

/** Stops a role until the returned function is called, or the test ends. */
async function without(role) {
  await cluster.stopRole(role);
  let started: Promise<unknown> | undefined;
  const resume = () => {
    started ??= cluster.start(role);
    return started;
  };
  onTestFinished(resume);
  return resume;
}

const CHANNELS = {
  async telegram() {
    const live = await cluster.liveApp();
    return { ...live, person: () => cluster.person(live.bot.username) };
  },
  imessage: () => cluster.lineApp(),
  whatsapp: () => cluster.numberApp(),
};

test.each(Object.keys(CHANNELS))("a whole life on %s leaves nothing in any table or in Redis", async (channel) => {
  const live = await CHANNELS[channel]();
  const { app, sender } = live;
  const person = live.person();
  const mark = (what) => `${channel}Private${what}`;
  const key = (name) => ({ "idempotency-key": name });
  const turns = turnsOf(app);
  await turns.claim();

  await app.patch(`/v1/senders/${sender.id}`, { access: "invited" });
  await person.say(mark("Knock"));
  await person.next();
  const { link } = (await app.post("/v1/invites", { sender: sender.id, external_id: mark("User") })).body;
  const [, field, code] = /[?&](start|text|body)=(.+)$/.exec(link);
  await person.say(field === "start" ? `/start ${code}` : decodeURIComponent(code));
  const { id: conversation, contact } = (await app.nextEvent("conversation.started")).conversation;
  await person.say(mark("Question"), channel === "imessage" ? {} : { name: mark("Name") });
  await hears(app, mark("Question"));
  const turn = await turns.next();
  await app.post(`/v1/turns/${turn.id}/answer`, { reply: mark("Answer") }, key("answer"));
  await app.nextEvent("message.sent");

  const hook = await subscribe(app, (event, response) => {
    response.writeHead(500).end(event.conversation.id === conversation ? mark("Page") : "");
  });
  await person.act({ photo: true, caption: mark("Caption") });
  const theirs = (await hook.next()).event.data.message.content;
  await eventually(async () => (await app.get("/v1/webhook_deliveries")).text).toContain(mark("Page"));
  const [failing] = (await app.get("/v1/webhook_deliveries")).body.data;
  await app.post(`/v1/webhook_deliveries/${failing.id}/skip`, {}, key("skip"));
  const ours = await uploaded(app, png(), { name: `${mark("File")}.png`, headers: key("upload") });
  const sent = await app.send(conversation, picture(ours), { metadata: { a: mark("Data") } }, key("send"));
  expect((await app.outcome(sent.body.id)).status).toBe("sent");
  await app.send(conversation, mark("Later"), { send_at: new Date(cluster.clock.now() + 3_600_000).toISOString() });
  if (channel !== "telegram") {
    await person.act({ read: true });
    await app.nextEvent("message.read", ({ data }) => data.message.id === sent.body.id);
  }
  await cluster.sql`
    insert into set_aside (kind, sender_id, item, cause, created_at)
    values ('update', ${sender.id}, ${JSON.stringify({ from: person.address, text: mark("Unread") })}, 'test', now())`;
  const resume = await without("poller");
  if (channel === "whatsapp") await person.say(mark("Unread"));
  if (channel === "imessage") await person.act({ typing: true });
  const digits = person.address.replace("+", "");
  if (channel !== "telegram") await eventually(() => placesHolding(cluster, [digits])).toContain("pushed_updates");

  const { address } = (await app.get(`/v1/contacts/${contact}`)).body;
  const stored = await cluster.sql`select channel_message_id from messages where conversation_id = ${conversation}`;
  // Telegram's ids are small numbers, which say nothing without their chat.
  const vendorIds = stored.map((row) => row.channel_message_id).filter((id) => id?.length > 10);
  const details = [mark(""), digits, ...Object.values(address)];
  const traces = [...details, ...vendorIds];
  expect(await placesHolding(cluster, traces)).toEqual(
    expect.arrayContaining([
      ...["contacts", "events", "files", "idempotency_records", "invites", "messages", "set_aside"],
      ...(channel === "telegram" ? ["webhook_deliveries"] : ["receipts"]),
    ]),
  );

  await erase({ app, contact });
  const inPostgres = (places) => places.filter((place) => !place.startsWith("redis"));
  expect(inPostgres(await placesHolding(cluster, details))).toEqual([]);
  // A line's cursor rests on the Mac's id of the newest message, until the next one comes.
  expect(inPostgres(await placesHolding(cluster, vendorIds))).toEqual(channel === "imessage" ? ["feeds"] : []);
  expect(await cluster.sql`select from turned_away where sender_id = ${sender.id}`).toHaveLength(0);
  for (const file of [ours, { id: theirs.file_id }]) await eventually(() => hasBytes(file)).toBe(false);

  await app.patch(`/v1/senders/${sender.id}`, { access: "open" });
  await resume();
  await live.person().say("Somebody else");
  const other = await hears(app, "Somebody else");
  expect(idsOf((await app.get("/v1/contacts")).body.data)).toEqual([other.conversation.contact]);
  await eventually(() => placesHolding(cluster, traces)).toEqual([]);
});

test("an unread webhook loses the erased person's messages, and keeps those of others who name them", async () => {
  const chat = await cluster.numberChat();
  const phone = chat.person.address.slice(1);
  const message = (from, body) => ({ id: `wamid.${from}`, from, type: "text", text: { body } });
  const resume = await without("poller");
  await push(chat, delivery(chat.number, { messages: [message(phone, "Mine"), message("15550001111", phone)] }));
  await erase(chat);
  await resume();
  const { conversation } = await hears(chat.app, phone);
  expect(idsOf((await chat.app.get("/v1/contacts")).body.data)).toEqual([conversation.contact]);
});

test("a webhook that a poller has in hand cannot bring the contact back", async () => {
  const chat = await cluster.numberChat();
  const waitsForLock = (count) =>
    eventually(
      () => cluster.sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
    ).toHaveLength(count);
  let erasing = Promise.resolve();
  // The poller's first try is held at this lock and then cancelled, so the erasure comes before its second.
  await holding(async (sql) => {
    await sql`select from conversations where id = ${chat.conversation} for update`;
    await chat.person.say("In hand");
    await waitsForLock(1);
    erasing = erase(chat);
    await waitsForLock(2);
    await sql`
      select pg_cancel_backend(pid) from pg_stat_activity where pg_backend_pid() = any(pg_blocking_pids(pid))`;
  });
  await erasing;
  await chat.newPerson().say("Somebody else");
  const { conversation } = await hears(chat.app, "Somebody else");
  expect(idsOf((await chat.app.get("/v1/contacts")).body.data)).toEqual([conversation.contact]);
});

describe("a long history", () => {
  test("is hidden at once, lets the person start anew, and is removed by whichever gate comes", async () => {
    const chat = await cluster.liveChat();
    const { app, person, conversation } = chat;
    await person.say("longSecret");
    await hears(app, "longSecret");
    await seedLongHistory(cluster.sql, conversation, 5200);
    const [{ id: seeded }] =
      await cluster.sql`select max(id) as id from events where conversation_id = ${conversation}`;
    await subscribe(app, (event, response) => {
      response.writeHead(500).end(event.conversation.id === conversation ? "longSecret" : "");
    });
    await person.say("longSecret, the last");
    const last = await hears(app, "longSecret, the last", seeded);
    await eventually(async () => (await app.get("/v1/webhook_deliveries")).text).toContain("longSecret");
    const [failing] = (await app.get("/v1/webhook_deliveries")).body.data;
    const file = await uploaded(app, png());
    const link = (await askForLink(app, file)).headers.location;
    const send = () =>
      app.send(conversation, { ...picture(file), caption: "longSecret" }, {}, { "idempotency-key": "a" });
    const sent = (await send()).body;
    await app.nextEvent("message.sent", undefined, seeded);
    await app.send(conversation, "longSecret", tomorrow());

    const resume = await without("gate");
    await erase(chat);
    expect(await unfinished(chat)).toHaveLength(1);
    expect(await cluster.sql`select from messages where id = ${sent.id}`).toHaveLength(1);
    for (const path of [
      "events",
      `events?after=${seeded}&wait=1`,
      `events/${last.id}`,
      "messages?scheduled=true",
      "webhook_deliveries",
      `webhook_deliveries/${failing.id}`,
      "turns",
    ]) {
      const { status, text } = await app.get(`/v1/${path}`);
      expect([status, text], path).toEqual([200, expect.not.stringContaining("longSecret")]);
    }
    for (const path of [`messages/${sent.id}`, `conversations/${conversation}/messages`, `files/${file.id}`])
      expect(await app.get(`/v1/${path}`), path).toMatchObject(NOT_FOUND);
    expect((await fetch(link)).status).toBe(404);
    const stream = await app.stream(`after=${seeded}`);
    expect((await stream.untilEvents(1))[0].data.message).toMatchObject({ erased: true });
    for (const path of [`events/${last.id}/replay`, `webhook_deliveries/${failing.id}/retry`])
      expect((await app.post(`/v1/${path}`, {})).status, path).toBe(503);
    await person.say("Me again");
    const again = await hears(app, "Me again", seeded);
    expect(again.conversation.contact).not.toBe(chat.contact);

    // The lock keeps the new gate off the erasure, while it answers the repeat.
    await holding(async (sql) => {
      await sql`select from erasures for update`;
      await resume();
      expect(await send()).toMatchObject(NOT_FOUND);
    });
    await eventually(() => unfinished(chat)).toHaveLength(0);
    await eventually(() => placesHolding(cluster, ["longSecret"])).toEqual([]);
    expect((await app.get(`/v1/messages/${again.data.message.id}`)).body.content.text).toBe("Me again");
    expect((await app.post(`/v1/events/${last.id}/replay`, {})).status).toBe(201);
    await cluster.sql`delete from events where conversation_id = ${conversation}`;
  });

  test("holds nobody up while it is being removed, though its person writes", async () => {
    const chat = await cluster.liveChat();
    let erasing = Promise.resolve();
    // The lock on a message stands in for the time that many take.
    await holding(async (sql) => {
      await sql`select from messages where conversation_id = ${chat.conversation} for update`;
      erasing = erase(chat);
      await eventually(() => unfinished(chat)).toHaveLength(1);
      await chat.person.say("Meanwhile");
      await cluster.person(chat.bot.username).say("Neighbour");
      await hears(chat.app, "Neighbour");
      expect((await hears(chat.app, "Meanwhile")).conversation.contact).not.toBe(chat.contact);
    });
    await erasing;
    await eventually(() => unfinished(chat)).toHaveLength(0);
  });
});

describe("an upload", () => {
  test("goes with the last person that it was sent or scheduled for", async () => {
    const first = await cluster.chat();
    const { app } = first;
    const second = { app, ...(await cluster.join(app)) };
    const [own, shared, fallback, unused] = await Promise.all([1, 2, 3, 4].map(() => uploaded(app, png())));
    for (const file of [own, shared, fallback])
      await app.outcome((await app.send(first.conversation, picture(file))).body.id);
    await app.send(first.conversation, JSON.stringify(picture(unused)));
    await app.send(second.conversation, picture(shared), tomorrow());
    const template = { type: "template", name: "hello", language: "en" };
    const instead = await app.send(second.conversation, template, { fallback: picture(fallback) });
    expect(instead.status, instead.text).toBe(202);
    const statuses = () =>
      Promise.all([own, shared, fallback, unused].map(async (file) => (await download(app, file)).status));

    await erase(first);
    expect(await statuses()).toEqual([404, 200, 200, 200]);
    await erase(second);
    expect(await statuses()).toEqual([404, 404, 404, 200]);
  });

  test("that is deleted loses its bytes and links at once, and fails the send that waits for it", async () => {
    const { app, bot, conversation } = await cluster.liveChat();
    const file = await uploaded(app, png());
    const link = (await askForLink(app, file)).headers.location;
    await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 60 });
    await app.send(conversation, "First");
    await untilResting(cluster, conversation);
    const queued = await app.send(conversation, picture(file));

    expect(await hasBytes(file)).toBe(true);
    expect((await app.delete(`/v1/files/${file.id}`)).body).toEqual({ id: file.id, deleted: true });
    expect(await hasBytes(file)).toBe(false);
    expect((await fetch(link)).status).toBe(404);
    expect(await app.delete(`/v1/files/${file.id}`)).toMatchObject(NOT_FOUND);
    cluster.clock.advance({ seconds: 60 });
    expect((await app.outcome(queued.body.id)).error).toMatchObject({ type: "not_found", param: "content.file_id" });

    const record = () => cluster.sql`select filename from files where id = ${file.id}`;
    expect(await record()).toEqual([{ filename: null }]);
    cluster.clock.advance({ days: 1 });
    await eventually(record).toHaveLength(0);
  });
});
