import { describe, expect, test } from "vitest";
import { deliver, received } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { openLine, soon, textsOf } from "./imessage-helpers.ts";

const cluster = useCluster({ env: { IMESSAGE_SENDS_PER_SECOND: "1000" } });
const UNREACHABLE = { webhooks: false };

/** A line whose relay cannot call us. */
async function polledLine(options = {}) {
  const chat = await openLine(cluster, options);
  await chat.change(UNREACHABLE);
  return chat;
}

const newLine = (options = {}) => cluster.simulate("POST", "/lines", options);
const writeTo = (line, text, more = {}) =>
  cluster.simulate("POST", `/lines/${line.id}/people/+15555550142/messages`, { text, ...more });

describe.concurrent("by polling alone", () => {
  test("the reply goes to the direct chat, however busy a group is", async () => {
    const chat = await polledLine();
    await chat.person.say("Direct");
    for (const text of ["All", "of", "us"]) await chat.person.say(text, { group: true });
    await writeTo(chat.line, "Last");
    expect(textsOf(await chat.heardUpTo("Last"))).toEqual(["Hello", "Direct", "Last"]);
    await deliver(chat, "Just you");
    expect((await chat.calls("message/text")).map(({ chatGuid }) => chatGuid)).toEqual([
      `iMessage;-;${chat.person.address}`,
    ]);
  });

  test("a photo whose attachment comes 2 s late is one message, in its place", async () => {
    const chat = await polledLine();
    await chat.person.act({ photo: true, attachments_after_ms: 2000 });
    await chat.person.say("After");
    await chat.person.act({ photo: true, caption: "With words", attachments_after_ms: 2000 });
    await chat.person.say("Last");
    const messages = await chat.heardUpTo("Last");
    expect(textsOf(messages)).toEqual(["Hello", "media", "After", "media", "Last"]);
    expect(messages[3].content).toMatchObject({ kind: "image", caption: "With words" });
  });

  test("a row that is linked late, a link, a voice message, a reply and an edit all arrive", async () => {
    const chat = await polledLine();
    const { person } = chat;
    await chat.app.patch("/v1/app", { settings: { inbound_edits: true } });
    const ours = await deliver(chat, "Question");
    await person.say("Late", { linked_after_ms: 1500 });
    await person.say("https://example.com/a", { link_preview: true });
    await person.act({ voice: true });
    const answer = await person.say("Tuesday", { reply_to: (await person.next()).id });
    await chat.heardUpTo("Late");
    await person.act({ edit: answer.id, text: "Friday" });
    const messages = await chat.heardUpTo("Friday");
    expect(textsOf(messages).sort()).toEqual(["Friday", "Hello", "Late", "Tuesday", "https://example.com/a", "voice"]);
    const first = messages.find(({ content }) => content.text === "Tuesday");
    expect([first.reply_to, messages.at(-1).edit_of]).toEqual([ours.id, first.id]);
  });

  test("a tapback and its removal are reactions, and no messages", async () => {
    const chat = await polledLine();
    const { id } = await deliver(chat, "Like this");
    for (const reaction of ["👍", "", "🎉"]) await chat.person.act({ reaction });
    await chat.app.nextEvent("reaction.added", ({ data }) => data.emoji === "🎉");
    const events = await chat.app.events("type=reaction.added&type=reaction.removed");
    expect(events.map(({ type, data }) => [type, data.emoji, data.message])).toEqual([
      ["reaction.added", "👍", id],
      ["reaction.removed", "👍", id],
      ["reaction.added", "🎉", id],
    ]);
    expect(await received(chat.app, 1)).toHaveLength(1);
  });

  test("our messages become delivered, read, or failed", async () => {
    const chat = await polledLine({ auto_deliver: false });
    const { id } = await deliver(chat, "First");
    await chat.person.act({ deliver: true });
    expect((await chat.app.nextEvent("message.delivered")).data.message.id).toBe(id);
    await chat.person.act({ read: true });
    expect((await chat.app.nextEvent("message.read")).data.message.id).toBe(id);
    const second = await deliver(chat, "Second");
    await chat.person.act({ error: 22 });
    expect((await chat.app.nextEvent("message.failed")).data.message.id).toBe(second.id);
  });

  test("history from before the connection is never replayed", async () => {
    const [line, owner] = await Promise.all([newLine(), cluster.operatorApp()]);
    await writeTo(line, "Old");
    await cluster.connectLine(line, { app: owner });
    await writeTo(line, "Synced from last year", { sent_ago_ms: 2_000_000_000 });
    await writeTo(line, "New");
    expect(textsOf(await received(owner.live, 1))).toEqual(["New"]);
  });

  test("a line that moves to another Mac goes on, though its row ids are lower", async () => {
    const chat = await polledLine();
    for (const text of ["Two", "Three"]) await chat.person.say(text);
    await chat.heardUpTo("Three");
    const other = await newLine({ handle: chat.line.handle });
    await cluster.connectLine(other, { app: chat.owner });
    await writeTo(other, "Moved");
    expect(textsOf(await chat.heardUpTo("Moved"))).toEqual(["Hello", "Two", "Three", "Moved"]);
  });
});

test("the relay's webhook adds typing, needs its token, and replaces that of an earlier connection", async () => {
  const chat = await openLine(cluster);
  const { line, sender } = chat;
  const hooks = async () =>
    (await (await fetch(`${line.url}/api/v1/webhook?password=${line.password}`)).json()).data.map(({ url }) => url);
  await soon(hooks).toHaveLength(1);
  const [first] = await hooks();
  await chat.person.act({ typing: true });
  expect((await chat.app.nextEvent("typing.started")).conversation.id).toBe(chat.conversation);
  const body = JSON.stringify({ type: "new-message", data: {} });
  const post = (url) => fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
  expect((await post(`${cluster.url}/hooks/imessage/${sender.id}?token=wrong`)).status).toBe(403);

  await cluster.connectLine(line, { app: chat.owner });
  await soon(hooks).toEqual([expect.not.stringContaining(first)]);
});

test("one guid that comes as new, as updated, and again after a restart is one message", async () => {
  const chat = await openLine(cluster);
  const { line, person } = chat;
  const hooks = async () => (await (await fetch(`${line.url}/api/v1/webhook?password=${line.password}`)).json()).data;
  await soon(hooks).toHaveLength(1);
  const [{ url }] = await hooks();
  const data = { guid: (await person.say("Once")).vendor_id, text: "Once", handle: { address: person.address } };
  async function push(type) {
    const headers = { "content-type": "application/json" };
    expect((await fetch(url, { method: "POST", headers, body: JSON.stringify({ type, data }) })).ok).toBe(true);
  }
  await chat.heardUpTo("Once");
  await push("updated-message");
  await cluster.stopRole("poller");
  await cluster.start("poller");
  await push("new-message");
  await person.say("Last");
  expect(textsOf(await chat.heardUpTo("Last"))).toEqual(["Hello", "Once", "Last"]);
});

test("what comes while the service is down arrives once, in order, and what came before does not come again", async () => {
  const chat = await openLine(cluster);
  await cluster.stopRole("poller");
  // More than one batch, and the last is dated before all the others.
  const texts = Array.from({ length: 230 }, (_, index) => `Text ${index}`);
  for (const text of texts) await chat.person.say(text);
  await writeTo(chat.line, "Delayed", { sent_ago_ms: 30_000 });
  await cluster.start("poller");
  const heard = textsOf(await chat.heardUpTo(texts.at(-1)));
  expect(heard.filter((text) => text !== "Delayed")).toEqual(["Hello", ...texts]);
  expect(heard).toContain("Delayed");
});

test("a relay that is down, then a wrong password, show on the sender, lose nothing and leak nothing", async () => {
  const password = "s3cret & more";
  const logged = [];
  for (const role of ["poller", "gate"]) {
    await cluster.stopRole(role);
    const { log } = (await cluster.start(role)).runtime;
    const stream = Object.getOwnPropertySymbols(log).find(({ description }) => description === "pino.stream");
    log[stream] = { write: (line) => logged.push(line) };
    log.level = "trace";
  }
  const chat = await openLine(cluster, { password });
  const { app, conversation, person } = chat;
  const later = (read) =>
    soon(() => {
      cluster.clock.advance({ seconds: 1 });
      return read();
    });

  await chat.change({ down: true });
  await person.say("While down");
  const { body: queued } = await app.send(conversation, "Waiting");
  await later(async () => (await chat.standing()).problem?.code).toBe("channel_unreachable");
  const shown = [await chat.standing()];
  await chat.change({ down: false });
  await later(chat.texts).toEqual(["Waiting"]);
  expect((await app.outcome(queued.id)).status).toBe("sent");
  await chat.heardUpTo("While down");

  await chat.change({ password: "changed" });
  await later(chat.standing).toMatchObject({ status: "flagged", status_reason: "password_refused" });
  await person.say("While refused");
  await expect(cluster.connectLine(chat.line, { app: chat.owner })).rejects.toThrow(/password/);
  await cluster.connectLine({ ...chat.line, password: "changed" }, { app: chat.owner });
  expect(textsOf(await chat.heardUpTo("While refused"))).toEqual(["Hello", "While down", "While refused"]);

  expect(logged).not.toEqual([]);
  expect(JSON.stringify([logged, shown, await app.events(), await cluster.sql`select * from senders`])).not.toContain(
    "s3cret",
  );
});
