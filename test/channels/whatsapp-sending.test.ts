import { describe, expect, it } from "vitest";
import { AUTO, deliver, markdown, sample } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { MB, png, uploaded } from "../support/files.ts";
import {
  connect,
  delivery,
  eventually,
  heard,
  push,
  pushMessages,
  sends,
  settle,
  WHATSAPP_ON,
  written,
} from "./whatsapp-helpers.ts";

const cluster = useCluster(WHATSAPP_ON);

const fault = ({ number }, more) => cluster.fault({ number: number.id, method: "messages", mode: "fail", ...more });
const configure = ({ number }, changes) => cluster.simulate("PATCH", `/numbers/${number.id}`, changes);
const report = (chat, ...statuses) => push(chat, delivery(chat.number, { statuses }));
const lookUp = async ({ app }, { id }) => (await app.get(`/v1/messages/${id}`)).body;
const choices = (...labels) => ({
  type: "buttons",
  text: "Which?",
  buttons: labels.map((label, index) => ({ id: `${index}`.padEnd(256, "x"), label })),
});

/** A chat in which Meta reports no status by itself. */
async function quietChat() {
  const chat = await cluster.numberChat();
  await configure(chat, { auto_statuses: false });
  return chat;
}

/** Sends a message, and keeps its outcome from being recorded until the poller has read what `act` does with it on the phone. */
async function whileRecording(chat, act, count = 1) {
  await fault(chat, { mode: "delay", seconds: 15 });
  const { body: message } = await chat.app.send(chat.conversation, "Hi");
  for (let more = 1; more < count; more++) await chat.app.send(chat.conversation, "And this");
  await eventually(() => sends(cluster, chat.number)).toHaveLength(1);
  await cluster.sql.begin(async (sql) => {
    await sql`set local idle_in_transaction_session_timeout = 0`;
    await sql`select from lanes where name = ${chat.conversation} for update`;
    await cluster.clearFaults();
    await act(await chat.person.next());
    await settle(chat);
  });
  return message;
}

describe("statuses", () => {
  it("never moves a message back", async () => {
    const chat = await quietChat();
    const message = await deliver(chat, "Hi");
    for (const status of ["read", "sent", "delivered"]) await report(chat, { id: message.channel_message_id, status });
    await settle(chat);
    expect((await lookUp(chat, message)).status).toBe("read");
    expect(await chat.app.events("type=message.read")).toHaveLength(1);
  });

  it("applies one that comes before the send's own answer", async () => {
    const chat = await quietChat();
    await fault(chat, { mode: "delay", seconds: 15 });
    const { body: message } = await chat.app.send(chat.conversation, "Hi");
    await eventually(() => sends(cluster, chat.number)).toHaveLength(1);
    const [{ biz_opaque_callback_data }] = await sends(cluster, chat.number);
    await report(chat, { id: "wamid.early", status: "delivered", biz_opaque_callback_data });
    await settle(chat);
    await cluster.clearFaults();
    await eventually(async () => (await lookUp(chat, message)).status).toBe("delivered");
  });

  it("applies a failure that comes while the send's own answer is being recorded", async () => {
    const chat = await quietChat();
    const errors = [{ code: 131026, title: "No" }];
    const message = await whileRecording(chat, ({ vendor_id: id }) => report(chat, { id, status: "failed", errors }));
    await eventually(async () => (await lookUp(chat, message)).error?.channel_code).toBe("contact_unreachable");
  });

  it.each([
    [131047, "outside_window", "window_closed"],
    [131026, "permission", "contact_unreachable"],
    [131053, "unsupported_content", undefined],
    [999, "channel_error", "channel_refused"],
  ])("fails a sent message on a status with code %i that names nobody", async (code, type, channel_code) => {
    const chat = await quietChat();
    const { channel_message_id: id } = await deliver(chat, "Hi");
    await report(chat, { id, status: "failed", errors: [{ code, title: "No" }] });
    const { error } = (await chat.app.nextEvent("message.failed")).data.message;
    expect([error.type, error.channel_code]).toEqual([type, channel_code]);
  });

  it("takes one as proof of a send whose answer was lost", async () => {
    const chat = await cluster.numberChat();
    await fault(chat, { mode: "lose_answer" });
    const message = await deliver(chat, "Once");
    expect(message.error).toBeUndefined();
    expect(await chat.person.received()).toMatchObject([{ text: "Once", vendor_id: message.channel_message_id }]);
  });
});

it("keeps a reaction and a quotation that come before the send's own answer is recorded", async () => {
  const chat = await quietChat();
  const { app, person, conversation } = chat;
  const message = await whileRecording(chat, async ({ id }) => {
    await person.act({ reaction: "👍", message: id });
    await person.say("This one", { reply_to: id });
  });
  expect((await app.nextEvent("reaction.added")).data).toMatchObject({ message: message.id, emoji: "👍" });
  expect((await heard(app, "This one")).data.message).toMatchObject({ conversation, reply_to: message.id });
});

it("keeps a quotation of an unknown message waiting only for the send that was under way", async () => {
  const chat = await quietChat();
  const { app, conversation } = chat;
  await whileRecording(
    chat,
    async () => {
      await pushMessages(
        chat,
        written("That one", { from: chat.person.address.slice(1), context: { id: "wamid.unknown" } }),
      );
      await eventually(() => cluster.sql`select from lanes where item ->> 'awaits' is not null`).toHaveLength(1);
      await fault(chat, { mode: "delay", seconds: 15 });
    },
    2,
  );
  expect((await heard(app, "That one")).conversation.id).toBe(conversation);
  expect(await chat.person.received()).toHaveLength(1);
  await cluster.clearFaults();
});

describe("errors", () => {
  it("retries a 400 with code 130429, in order", async () => {
    const chat = await cluster.numberChat();
    await fault(chat, { code: 130429 });
    for (const text of ["one", "two"]) await chat.app.send(chat.conversation, text);
    expect(await chat.person.nextTexts(2)).toEqual(["one", "two"]);
    expect((await sends(cluster, chat.number)).map(({ text }) => text.body)).toEqual(["one", "one", "two"]);
  });

  it("throttles the sender at the spam limit", async () => {
    const chat = await cluster.numberChat();
    await fault(chat, { code: 131048 });
    expect((await deliver(chat, "Hi")).status).toBe("failed");
    expect((await chat.app.nextEvent("sender.status_changed")).data.sender.status).toBe("throttled");
  });

  it("holds a message while the token is refused, and sends it with the next", async () => {
    const chat = await cluster.numberChat();
    const number = { ...chat.number, access_token: "EAArenewed0123456789" };
    await configure(chat, { access_token: number.access_token });
    await chat.app.send(chat.conversation, "Held");
    const { sender } = (await chat.app.nextEvent("sender.status_changed")).data;
    expect(sender).toMatchObject({ status: "flagged", status_reason: "token_refused" });
    await connect(chat.app, number);
    expect((await chat.person.next()).text).toBe("Held");
  });

  it("keeps the token and the secret out of an error that quotes them", async () => {
    const chat = await quietChat();
    const { channel_message_id: id } = await deliver(chat, "Hi");
    const message = `Bad ${chat.number.access_token} ${chat.number.app_secret}`;
    await report(chat, { id, status: "failed", errors: [{ code: 100, message }] });
    expect((await chat.app.nextEvent("message.failed")).data.message.error.message).toContain("Bad [token] [secret]");
    expect(JSON.stringify(await chat.app.events())).not.toContain(chat.number.access_token);
  });
});

describe("content", () => {
  it("shows ***today*** as bold italic, and splits only when allowed", async () => {
    const chat = await cluster.numberChat();
    await deliver(chat, markdown("***today***"));
    const { text, entities } = await chat.person.next();
    expect([text, entities.map(({ type }) => type)]).toEqual(["today", ["bold", "italic"]]);

    const long = markdown("**ab** ".repeat(1000));
    expect((await chat.app.send(chat.conversation, long)).status).toBe(422);
    expect((await deliver(chat, long, AUTO)).parts).toEqual({ total: 2, sent: 2 });
    expect((await chat.person.nextTexts(2)).join(" ")).toBe("ab ".repeat(1000).trim());
  });

  it.each([
    ["button", ["Yes", "No"]],
    ["list", ["Maybe", "Yes", "Later", "No"]],
  ])("brings back a tap on a %s", async (type, labels) => {
    const chat = await cluster.numberChat();
    const content = choices(...labels);
    const message = await deliver(chat, content);
    expect((await sends(cluster, chat.number))[0].interactive.type).toBe(type);
    await chat.person.act({ tap: "No" });
    const { data } = await chat.app.nextEvent("message.received", (it) => it.data.message.content.type !== "text");
    const button_id = content.buttons.at(-1).id;
    expect(data.message.content).toEqual({ type: "button_reply", button_id, label: "No", message: message.id });
  });

  it("numbers labels that are too long, and shows one link as a button", async () => {
    const chat = await cluster.numberChat();
    const content = choices("Yes", "No, and please never ask me again");
    expect((await chat.app.send(chat.conversation, content)).status).toBe(422);
    await deliver(chat, content, AUTO);
    expect((await chat.person.next()).text).toBe("Which?\n\n1. Yes\n2. No, and please never ask me again");
    await chat.person.say("1");
    const { data } = await chat.app.nextEvent("message.received", (it) => it.data.message.content.text !== "Hello");
    expect(data.message.content).toMatchObject({ type: "button_reply", label: "Yes" });

    const link = { label: "Pay", url: "https://example.com/pay" };
    await deliver(chat, { type: "buttons", text: "Due", buttons: [link] });
    expect((await chat.person.next()).buttons).toEqual([link]);
  });

  it("sends a picture after a lost upload, a large one as a document, and a voice note", async () => {
    const chat = await cluster.numberChat();
    const file = async (bytes) => ({ type: "media", file_id: (await uploaded(chat.app, bytes)).id });
    await fault(chat, { method: "media", mode: "lose_answer" });
    await deliver(chat, { ...(await file(png())), caption: "Look" });
    expect(await chat.person.next()).toMatchObject({ text: "Look", file: { kind: "photo" } });

    const large = await file(png({ size: 5 * MB + 1 }));
    expect((await chat.app.send(chat.conversation, large)).status).toBe(422);
    await deliver(chat, large, AUTO);
    expect((await chat.person.next()).file.kind).toBe("document");

    await deliver(chat, { ...(await file(await sample(cluster, "voice"))), type: "voice" });
    expect((await chat.person.next()).file.kind).toBe("voice");
  });

  it("receives a picture after a failed download, and a voice note", async () => {
    const chat = await cluster.numberChat();
    await fault(chat, { method: "download" });
    await chat.person.act({ photo: png().toString("base64"), caption: "Mine" });
    await chat.person.act({ voice: true });
    await chat.app.nextEvent("message.received", ({ data }) => data.message.content.type === "voice");
    const [, photo] = await chat.app.events("type=message.received");
    expect(photo.data.message.content).toMatchObject({ kind: "image", caption: "Mine", size_bytes: png().length });
  });

  it("quotes and reacts, but neither edits nor unsends", async () => {
    const chat = await cluster.numberChat();
    const { id } = (await heard(chat.app, "Hello")).data.message;
    const reply = await deliver(chat, "Hi", { reply_to: id });
    await deliver(chat, { type: "reaction", message: id, emoji: "👍🏽" });
    expect((await chat.person.chat()).data).toMatchObject([{ reactions: { bot: "👍🏽" } }, { reply_to: 1 }]);
    expect((await chat.app.patch(`/v1/messages/${reply.id}`, { content: "Ho" })).status).toBe(422);
    expect((await chat.app.delete(`/v1/messages/${reply.id}`)).status).toBe(422);
  });
});

it("marks as read, shows typing, and reads by itself under auto_read", async () => {
  const chat = await cluster.numberChat();
  const marks = async () => (await sends(cluster, chat.number)).filter(({ status }) => status === "read");
  await chat.app.post(`/v1/conversations/${chat.conversation}/read`, {});
  await eventually(marks).toMatchObject([{ message_id: (await chat.person.chat()).data[0].vendor_id }]);
  await chat.app.post(`/v1/conversations/${chat.conversation}/typing`, {});
  await eventually(async () => (await chat.person.chat()).typing).toBe(true);
  await deliver(chat, "Hi");

  await chat.app.patch("/v1/app", { settings: { auto_read: true } });
  const { vendor_id } = await chat.person.say("More");
  await eventually(async () => (await marks()).at(-1).message_id).toBe(vendor_id);
});
