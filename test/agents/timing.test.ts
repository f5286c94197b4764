import { endOldWork } from "@switchboard/core/lifecycle/restore";
import { takeCensus } from "@switchboard/core/reports/census";
import { readStats } from "@switchboard/core/reports/stats";
import { transact } from "@switchboard/shared/runtime/transaction";
import { describe, expect, test } from "vitest";
import { eventually } from "../channels/whatsapp-helpers.ts";
import { connect } from "../mcp/support.ts";
import { useCluster } from "../support/cluster.ts";
import { hear, subscribeForTest } from "../support/deliveries.ts";
import { png, uploaded } from "../support/files.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const DAY = 24 * 60;
const inMinutes = (minutes) => new Date(cluster.clock.now() + minutes * 60_000).toISOString();
const refusalOf = ({ status, body }) => [status, body.error?.channel_code ?? body.error?.param];
const latestOf = async (app) => (await app.events("type=message.received")).at(-1).data.message.id;
const scheduledOf = async (app) => (await app.get("/v1/messages?scheduled=true")).body.data.map(({ id }) => id);
const failureOf = async (app, { id }) => (await app.outcome(id)).error?.channel_code;

async function schedule({ app, conversation }, text, minutes, more = {}) {
  const { body } = await app.send(conversation, text, { send_at: inMinutes(minutes), ...more });
  expect(body).toMatchObject({ status: "queued", scheduled: true });
  return body;
}

/** Sends to a chat on its own bot, and waits until Telegram has put off the part after `skip` for ten minutes. */
async function stall({ app, bot, conversation }, text, more, skip = 0) {
  await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 600, skip });
  const { body } = await app.send(conversation, text, more);
  const resting = () => cluster.sql`select from lanes where name = ${conversation} and due_at > ${inMinutes(0.5)}`;
  await eventually(resting).toHaveLength(1);
  return body;
}

describe.each(["liveChat", "lineChat", "numberChat"])("in a %s", (kind) => {
  test("only an answer to the latest message is accepted", async () => {
    const { app, person, conversation } = await cluster[kind]();
    const first = await latestOf(app);
    await hear(app, person, "Wait");
    expect(refusalOf(await app.send(conversation, "Stale", { if_latest: first }))).toEqual([409, "superseded"]);
    await app.send(conversation, "Fresh", { if_latest: await latestOf(app) });
    expect((await person.next()).text).toBe("Fresh");
  });

  test("scheduled messages hold up no other, and leave in the order of their times", async () => {
    const chat = await cluster[kind]();
    const waiting = [await schedule(chat, "Third", 20), await schedule(chat, "Second", 10)];
    await chat.app.send(chat.conversation, "First", { send_at: inMinutes(-5) });
    expect((await chat.person.next()).text).toBe("First");
    expect(await scheduledOf(chat.app)).toEqual([waiting[1].id, waiting[0].id]);
    cluster.clock.advance({ minutes: 20 });
    expect(await chat.person.nextTexts(2)).toEqual(["Second", "Third"]);
    expect(await scheduledOf(chat.app)).toEqual([]);
  });
});

describe("if_latest", () => {
  test("must name an inbound message of the conversation, which a reaction does not supersede", async () => {
    const [{ app, person, conversation }, other] = [await cluster.liveChat(), await cluster.liveChat()];
    const { body: own } = await app.send(conversation, "Mine");
    await app.outcome(own.id);
    await person.act({ reaction: "👍" });
    await app.nextEvent("reaction.added");
    const answer = async (if_latest) => refusalOf(await app.send(conversation, "Hi", { if_latest }));
    expect(await answer(own.id)).toEqual([400, "if_latest"]);
    expect(await answer(await latestOf(other.app))).toEqual([404, "if_latest"]);
    expect(await answer(await latestOf(app))).toEqual([202, undefined]);
  });

  test("is checked again before the channel call", async () => {
    const chat = await cluster.liveChat();
    const stale = await stall(chat, "Stale", { if_latest: await latestOf(chat.app) });
    await hear(chat.app, chat.person, "Wait");
    cluster.clock.advance({ minutes: 10 });
    expect(await failureOf(chat.app, stale)).toBe("superseded");
    expect(await chat.person.received()).toEqual([]);
  });

  test("and expires_at let a split message finish once it has begun", async () => {
    const chat = await cluster.liveChat();
    const conditions = { fallback: "auto", if_latest: await latestOf(chat.app), expires_at: inMinutes(1) };
    const long = await stall(chat, "word ".repeat(1000), conditions, 1);
    await hear(chat.app, chat.person, "Wait");
    cluster.clock.advance({ minutes: 10 });
    expect(await chat.app.outcome(long.id)).toMatchObject({ status: "sent", parts: { sent: 2 } });
  });

  async function withSlowDownload({ bot, person, conversation }, action) {
    await cluster.fault({ bot: bot.username, method: "getFile", mode: "fail", retry_after: 600 });
    await person.act(action);
    const resting = () =>
      cluster.sql`select from lanes where name = ${`${conversation}/in`} and due_at > ${inMinutes(5)}`;
    await eventually(resting).toHaveLength(1);
  }

  test("counts a message that waits for its download", async () => {
    const chat = await cluster.liveChat();
    const if_latest = await latestOf(chat.app);
    await withSlowDownload(chat, { photo: true });
    expect(refusalOf(await chat.app.send(chat.conversation, "Stale", { if_latest }))).toEqual([409, "superseded"]);
  });

  test("waits for a download that turns out to make no message, and then leaves", async () => {
    const chat = await cluster.liveChat();
    const { app, person, conversation } = chat;
    const photo = await person.act({ photo: true });
    await app.nextEvent("message.received", ({ data }) => data.message.content.type === "media");
    // The simulator edits only captions, so this makes the edit look as if it had replaced the file.
    await cluster.sql`update messages set attachment_key = 'another' where conversation_id = ${conversation}`;
    await withSlowDownload(chat, { edit: photo.id, caption: "Look" });
    const { body } = await app.send(conversation, "Nice", { if_latest: await latestOf(app) });
    const putOff = () => cluster.sql`select from lanes where name = ${conversation} and due_at > ${body.created_at}`;
    await eventually(putOff).toHaveLength(1);
    expect(await person.received()).toEqual([]);
    cluster.clock.advance({ minutes: 10 });
    expect((await person.next()).text).toBe("Nice");
  });

  test("`true` on a webhook's reply names the delivered message", async () => {
    const { app, person } = await cluster.liveChat();
    const hook = await subscribeForTest(app, async ({ data }) => {
      if (data.message.content.text === "One") await hear(app, person, "Two");
      return { reply: [data.message.content.text, "Done"], if_latest: true };
    });
    await person.say("One");
    expect(await person.nextTexts(2)).toEqual(["Two", "Done"]);
    expect((await hook.ended()).error).toMatchObject({ channel_code: "superseded" });
  });
});

test("a message expires at intake, or on time while its channel asks it to wait", async () => {
  const chat = await cluster.liveChat();
  const late = await chat.app.send(chat.conversation, "Late", { expires_at: inMinutes(-1) });
  expect(refusalOf(late)).toEqual([409, "expired"]);
  const code = await stall(chat, "Your code", { expires_at: inMinutes(1) });
  cluster.clock.advance({ minutes: 1 });
  expect(await failureOf(chat.app, code)).toBe("expired");
});

describe("a scheduled message", () => {
  test("takes a time in any offset, and refuses one that cannot work", async () => {
    const { app, conversation } = await cluster.chat();
    const day = inMinutes(2 * DAY).slice(0, 10);
    const send = (send_at, more, content = "Hi") => app.send(conversation, content, { send_at, ...more });
    for (const time of ["T14:30:00+05:30", "T14:30+0530", " 01:00:00.000123-08", "t09:00z"])
      expect((await send(day + time)).body.send_at).toBe(`${day}T09:00:00.000Z`);
    const picture = { type: "media", file_id: (await uploaded(app, png())).id };
    const refused = [
      ...["tomorrow", `${day}T09:00:00`, "2020-02-30T09:00:00Z", 1, inMinutes(91 * DAY)].map((time) => send(time)),
      send(inMinutes(10), { expires_at: inMinutes(5) }),
      send(inMinutes(31 * DAY), {}, picture),
    ];
    for (const answer of await Promise.all(refused)) expect(refusalOf(answer)).toEqual([400, "send_at"]);
  });

  test("can come by a stream frame, a webhook's reply or MCP", async () => {
    const { app, person, conversation } = await cluster.chat();
    const [send_at, expires_at] = [inMinutes(10), inMinutes(20)];
    const hook = await subscribeForTest(app, () => ({ reply: "Hook", send_at, expires_at, if_latest: true }));
    await person.say("Hi");
    await hook.ended();
    const timing = { send_at, expires_at, if_latest: await latestOf(app) };
    const mcp = await connect(cluster.url, app.key);
    await mcp.call("send_test_message", { content: "Tool", ...timing });
    const stream = await app.stream();
    stream.socket.send(JSON.stringify({ type: "send", ref: 1, conversation, content: "Frame", ...timing }));
    const listed = async () => (await app.get(`/v1/messages?scheduled=true&conversation=${conversation}`)).body.data;
    await eventually(listed).toMatchObject([timing, timing, timing]);
    cluster.clock.advance({ minutes: 10 });
    expect(await person.nextTexts(3)).toEqual(["Hook", "Tool", "Frame"]);
  });

  test("is moved, edited or cancelled until it is due", async () => {
    const chat = await cluster.chat();
    const { app, person } = chat;
    const paths = [];
    for (const text of ["Moved", "Edited", "Cancelled"])
      paths.push(`/v1/messages/${(await schedule(chat, text, 10)).id}`);
    const [moved, edited, cancelled] = paths;
    expect((await app.patch(moved, { send_at: inMinutes(20), content: "Both" })).body.error.message).toContain("alone");
    expect((await app.patch(moved, { send_at: inMinutes(20) })).body.scheduled).toBe(true);
    expect((await app.patch(edited, { content: "New" })).body.scheduled).toBe(true);
    expect((await app.delete(cancelled)).body.status).toBe("unsent");
    expect(await scheduledOf(app)).toHaveLength(2);
    cluster.clock.advance({ minutes: 10 });
    expect((await person.next()).text).toBe("New");
    for (const path of [edited, cancelled])
      expect(refusalOf(await app.patch(path, { send_at: inMinutes(5) }))).toEqual([400, "not_scheduled"]);
    await app.patch(moved, { send_at: inMinutes(-60) });
    expect((await person.next()).text).toBe("Moved");
  });

  test("that is moved as it falls due on two gates either moves or leaves, once", async () => {
    const chat = await cluster.chat();
    const gate = await cluster.start("gate");
    const messages = [];
    for (let index = 0; index < 12; index++) messages.push(await schedule(chat, `${index}`, 10));
    await cluster.emptyRedis();
    const left = [];
    for (const [index, { id, content }] of messages.entries()) {
      if (index === 3) cluster.clock.advance({ minutes: 10 });
      const { body } = await chat.app.patch(`/v1/messages/${id}`, { send_at: inMinutes(DAY) });
      if (!body.scheduled) left.push(content.text);
    }
    await chat.app.send(chat.conversation, "End");
    expect(await chat.person.nextTexts(left.length + 1)).toEqual([...left, "End"]);
    expect(await scheduledOf(chat.app)).toHaveLength(12 - left.length);
    await gate.stop();
  });

  test("meets the window and its app's suspension when it is due", async () => {
    const [whatsapp, suspended] = [await cluster.numberChat(), await cluster.liveChat()];
    const [closing, halted] = [await schedule(whatsapp, "Closed", DAY + 1), await schedule(suspended, "Halted", 1)];
    const setStatus = (status) => cluster.sql`update apps set status = ${status} where id = ${suspended.owner.id}`;
    await setStatus("suspended");
    cluster.clock.advance({ days: 1, minutes: 1 });
    expect(await failureOf(whatsapp.app, closing)).toBe("window_closed");
    await schedule(whatsapp, "It may open again", 10);
    const read = () => cluster.sql`select error ->> 'type' as type from messages where id = ${halted.id}`;
    await eventually(read).toMatchObject([{ type: "permission" }]);
  });

  test("has its 72 hours from when it is due, and is neither a backlog nor a slow reply", async () => {
    const chat = await cluster.liveChat();
    const message = await schedule(chat, "Reminder", 5 * DAY);
    await cluster.fault({ bot: chat.bot.username, method: "sendMessage", mode: "fail", retry_after: 600 });
    cluster.clock.advance({ days: 5 });
    const resting = () => cluster.sql`select from lanes where name = ${chat.conversation} and due_at > ${inMinutes(5)}`;
    await eventually(resting).toHaveLength(1);
    const { backlog } = await takeCensus(cluster.runtime);
    expect(backlog.find(({ kind, state }) => kind === "send" && state === "postponed").oldestSeconds).toBeLessThan(600);
    cluster.clock.advance({ minutes: 10 });
    expect((await chat.app.outcome(message.id)).status).toBe("sent");
    const { totals } = await readStats(
      cluster.sql,
      { app_id: chat.owner.id, livemode: true },
      "30d",
      cluster.clock.now(),
    );
    expect(totals).toMatchObject({ received: 1, sent: 1, reply_p50_ms: undefined });
  });

  test("is failed by a restore if it fell due since the backup, and otherwise kept", async () => {
    const chat = await cluster.chat();
    const [due, ahead] = [await schedule(chat, "Due", 10), await schedule(chat, "Ahead", 30)];
    for (const role of ["gate", "poller", "dispatcher"]) await cluster.stopRole(role);
    cluster.clock.advance({ minutes: 20 });
    await transact(cluster.runtime, endOldWork);
    expect(await failureOf(chat.app, due)).toBe("delivery_unknown");
    expect(await scheduledOf(chat.app)).toEqual([ahead.id]);
    await cluster.start("gate");
    cluster.clock.advance({ minutes: 10 });
    expect((await chat.person.next()).text).toBe("Ahead");
  });
});
