import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { freePort } from "../support/processes.ts";
import { subscribe } from "../support/receiver.ts";
import { AUTO, deliver, markdown, shown, stall } from "./helpers.ts";

const cluster = useCluster();
const covered = ({ text, entities }, type) =>
  entities.filter((it) => it.type === type).map(({ offset, length }) => text.slice(offset, offset + length));
const threeParts = ["a", "b", "c"].map((letter) => letter.repeat(3000));

describe("markdown", () => {
  test.each([
    ["[notes](docs/plan.md)", ["notes", "docs/plan.md"]],
    ["Dear <guest>\n\n* milk\n* eggs", ["Dear <guest>", "milk", "eggs"]],
    ["| Item | Price |\n|---|---|\n| Tea | 3 |", ["Item", "Price", "Tea", "3"]],
    ["**unclosed _and `stray", ["unclosed", "stray"]],
  ])("%j is sent, and reads", async (source, words) => {
    const chat = await cluster.chat();
    const sent = await deliver(chat, markdown(source));
    expect(sent).toMatchObject({ status: "sent", content: markdown(source) });
    expect(sent.delivered_as).toBeUndefined();
    const { text } = await chat.person.next();
    for (const word of words) expect(text).toContain(word);
  });

  test("bold after emoji covers exactly its word", async () => {
    const chat = await cluster.chat();
    await deliver(chat, markdown("🎉🎉 **paid**"));
    expect(covered(await chat.person.next(), "bold")).toEqual(["paid"]);
  });

  test("formatting past Telegram's 100 passages is reported, not dropped in silence", async () => {
    const chat = await cluster.chat();
    expect((await deliver(chat, markdown("**a** b ".repeat(100)))).delivered_as).toBeUndefined();
    const sent = await deliver(chat, markdown("**a** b ".repeat(101)));
    expect(sent).toMatchObject({ status: "sent", delivered_as: { reason: expect.stringContaining("shown plain") } });
  });

  test("plain text keeps its markers", async () => {
    const chat = await cluster.chat();
    await deliver(chat, "**a** <b>c</b>");
    expect(await chat.person.next()).toMatchObject({ text: "**a** <b>c</b>" });
  });

  test("every part of a long code block is code, and no line is lost", async () => {
    const chat = await cluster.chat();
    const lines = Array.from({ length: 300 }, (_, index) => `const line${index} = "0123456789";`);
    const sent = await deliver(chat, markdown(`\`\`\`js\n${lines.join("\n")}\n\`\`\``), AUTO);
    const parts = await shown(chat.person);
    expect(sent.parts).toEqual({ total: 3, sent: 3 });
    expect(parts.flatMap((part) => covered(part, "pre").flatMap((code) => code.split("\n")))).toEqual(lines);
  });
});

describe("what does not fit", () => {
  test("5,000 characters with no fallback are refused, and 4,096 emoji are not", async () => {
    const chat = await cluster.chat();
    expect(await chat.app.send(chat.conversation, "x".repeat(5000))).toMatchObject({
      status: 422,
      body: { error: { type: "unsupported_content", param: "content.text", hint: expect.stringContaining("auto") } },
    });
    expect((await deliver(chat, "😀".repeat(4096))).status).toBe("sent");
  });

  test("text of which Telegram would show nothing is refused at once", async () => {
    const { app, conversation } = await cluster.chat();
    expect((await app.send(conversation, "\u202e\u0001", AUTO)).status).toBe(422);
  });

  test("a split message is one message, with one event, that replies by its first part", async () => {
    const chat = await cluster.chat();
    const question = await chat.person.say("Tell me");
    const reply_to = (await chat.app.nextEvent("message.received")).data.message.id;
    const sent = await deliver(chat, threeParts.join("\n\n"), { ...AUTO, reply_to });
    expect(sent).toMatchObject({ status: "sent", parts: { total: 3, sent: 3 }, delivered_as: { type: "text" } });
    const parts = await shown(chat.person);
    expect(parts.map(({ text }) => text)).toEqual(threeParts);
    expect(parts.map((part) => part.reply_to)).toEqual([question.id, undefined, undefined]);
    expect(await chat.app.events("type=message.sent")).toHaveLength(1);

    await chat.person.say("About that", { reply_to: parts[2].id });
    const answer = await chat.app.nextEvent("message.received", ({ data }) => data.message.reply_to);
    expect(answer.data.message.reply_to).toBe(sent.id);
  });

  test("a 429 on part 2 of 3 resumes at part 2, on another gate", async () => {
    const chat = await cluster.chat();
    const wait = await stall(cluster, chat, { skip: 1 });
    const { body } = await chat.app.send(chat.conversation, threeParts.join("\n\n"), AUTO);
    await wait.heard();
    expect((await chat.app.get(`/v1/messages/${body.id}`)).body).toMatchObject({
      status: "queued",
      parts: { total: 3, sent: 1 },
    });
    await cluster.stopRole("gate");
    await cluster.start("gate");
    wait.end();
    expect((await chat.app.outcome(body.id)).status).toBe("sent");
    expect((await shown(chat.person)).map(({ text }) => text)).toEqual(threeParts);
  });

  test("a refused part fails the message, which says how far it got", async () => {
    const chat = await cluster.chat();
    await cluster.fault({
      user_id: chat.person.id,
      mode: "fail",
      status: 400,
      description: "Bad Request: no",
      skip: 2,
    });
    expect(await deliver(chat, threeParts.join("\n\n"), AUTO)).toMatchObject({
      status: "failed",
      parts: { total: 3, sent: 2 },
    });
  });

  test("content as a fallback is sent only when needed, and reported", async () => {
    const chat = await cluster.chat();
    const template = { type: "template", name: "hello", language: "en" };
    expect(await deliver(chat, template, { fallback: "Hello!" })).toMatchObject({
      content: template,
      delivered_as: { type: "text" },
    });
    expect((await deliver(chat, "Fits", { fallback: "Unused" })).delivered_as).toBeUndefined();
    expect(await chat.person.nextTexts(2)).toEqual(["Hello!", "Fits"]);
    const refused = await chat.app.send(chat.conversation, template, { fallback: "x".repeat(5000) });
    expect(refused.body.error).toMatchObject({ type: "unsupported_content", param: "fallback.text" });
  });

  test("a webhook's reply and a frame take a fallback too", async () => {
    const chat = await cluster.chat();
    await subscribe(chat.app, () => ({ reply: markdown(threeParts.join("\n\n")), ...AUTO }));
    await chat.person.say("Go");
    expect(await chat.person.nextTexts(3)).toEqual(threeParts);
    const stream = await chat.app.stream();
    stream.send({ type: "send", ref: "1", conversation: chat.conversation, content: threeParts.join(" "), ...AUTO });
    expect((await stream.answer("1")).message.parts.total).toBe(3);
  });
});

describe("an answer that never comes", () => {
  test.each([{ mode: "lose_answer" }, { mode: "fail", status: 502 }])("%j is delivery_unknown", async (fault) => {
    const chat = await cluster.chat();
    await cluster.fault({ user_id: chat.person.id, ...fault });
    expect((await deliver(chat, "Once")).error).toMatchObject({
      type: "channel_error",
      channel_code: "delivery_unknown",
    });
    expect((await shown(chat.person)).length).toBe(fault.mode === "fail" ? 0 : 1);
  });

  test("while Telegram fails every call, only the first message is lost to it", async () => {
    const chat = await cluster.liveChat();
    const bot = chat.bot.username;
    await cluster.fault({ bot, method: "sendMessage", mode: "fail", status: 502 });
    await cluster.fault({ bot, method: "getMe", mode: "fail", status: 502, count: 2 });
    expect((await deliver(chat, "First")).error.channel_code).toBe("delivery_unknown");
    expect((await deliver(chat, "Second")).status).toBe("sent");
    expect(await cluster.faultsLeft()).toBe(0);
  });

  test("on_unknown: resend prefers a duplicate to a gap", async () => {
    const chat = await cluster.chat();
    await cluster.fault({ user_id: chat.person.id, mode: "lose_answer" });
    const sent = await deliver(chat, "Twice", { on_unknown: "resend" });
    expect(sent).toMatchObject({
      status: "sent",
      delivered_as: { reason: expect.stringContaining("may have a copy") },
    });
    expect(await chat.person.nextTexts(2)).toEqual(["Twice", "Twice"]);
  });

  test("a connection that is refused leaves the message queued, and it shows once", async () => {
    const chat = await cluster.chat();
    await cluster.stopRole("gate");
    const cutOff = await cluster.start("gate", { TELEGRAM_API_ROOT: `http://127.0.0.1:${await freePort()}` });
    const { body } = await chat.app.send(chat.conversation, "Patience");
    const postponed = () =>
      cluster.sql`select from lanes where name = ${chat.conversation} and due_at > ${body.created_at}`;
    await expect.poll(postponed).toHaveLength(1);
    await cutOff.stop();
    expect((await chat.app.get(`/v1/messages/${body.id}`)).body.status).toBe("queued");
    await cluster.start("gate");
    expect((await chat.app.outcome(body.id)).status).toBe("sent");
    expect(await shown(chat.person)).toHaveLength(1);
  });
});
