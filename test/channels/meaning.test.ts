import { describe, expect, test } from "vitest";
import { AUTO, deliver, markdown, sample } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { bytes, download, uploaded } from "../support/files.ts";
import { SUPERSEDED, turnChat } from "../support/turns.ts";
import { heard, hoursAgo, pushMessages, settle, WHATSAPP_ON, written } from "./whatsapp-helpers.ts";

const cluster = useCluster(WHATSAPP_ON);

/** The message that an action of the person's becomes. */
async function arrival({ app, person }, action) {
  const after = await app.lastEventId();
  await (typeof action === "function" ? action() : person.act(action));
  return (await app.nextEvent("message.received", () => true, after)).data.message;
}

test.each([
  ["liveChat", { text: "It was the cook", entities: [{ type: "spoiler", offset: 7, length: 8 }] }],
  ["lineChat", { text: "It was ||the cook||" }],
  ["numberChat", { text: "It was ||the cook||" }],
])("a spoiler is hidden, or keeps its bars: %s", async (kind, shown) => {
  const chat = await cluster[kind]();
  await deliver(chat, markdown("It was ||the cook||"));
  expect(await chat.person.next()).toMatchObject(shown);
});

describe("a numbered menu", () => {
  const menu = (...labels) => ({
    type: "buttons",
    text: "Pick",
    buttons: labels.map((label) => ({ id: label, label })),
  });
  async function meaningOf(chat, text) {
    const { content } = await arrival(chat, { text });
    return content.type === "button_reply" ? content.button_id : "text";
  }

  test("whose labels have numbers gets letters, and a typed label is a tap", async () => {
    const chat = await cluster.lineChat();
    await deliver(chat, menu("2", "3", "4 or more"), AUTO);
    expect((await chat.person.next()).text).toBe("Pick\n\nA. 2\nB. 3\nC. 4 or more");
    const meanings = { 2: "2", b: "3", "4 Or More.": "4 or more", "#1": "text" };
    for (const [typed, meant] of Object.entries(meanings)) expect(await meaningOf(chat, typed), typed).toBe(meant);
  });

  test("whose labels spell numbers gets letters", async () => {
    const chat = await cluster.lineChat();
    await deliver(chat, menu("Two people", "Three people"), AUTO);
    expect((await chat.person.next()).text).toBe("Pick\n\nA. Two people\nB. Three people");
  });

  test("is answered by number, by line or by label, but not by a label that two share", async () => {
    const chat = await cluster.lineChat();
    await deliver(chat, menu("👍 Yes", "Later", "later"), AUTO);
    const meanings = { "#2": "Later", yes: "👍 Yes", "3. later": "later", later: "text" };
    for (const [typed, meant] of Object.entries(meanings)) expect(await meaningOf(chat, typed), typed).toBe(meant);
  });

  test.each([
    [["Tell me how many you want."], "text"],
    [["How many cups?"], "text"],
    [["Send 1 or 2 for the size."], "text"],
    [[{ person: "My flat number is" }], "text"],
    [[{ person: "1" }], "Coffee"],
    [[{ person: "Hmm" }, "Tell me how many of you there are."], "text"],
  ])("after %j, a 2 means %s", async (talk, meant) => {
    const chat = await cluster.lineChat();
    await deliver(chat, menu("Tea", "Coffee"), AUTO);
    for (const said of talk) await (said.person ? arrival(chat, { text: said.person }) : deliver(chat, said));
    expect(await meaningOf(chat, "2")).toBe(meant);
  });

  test("that has not left is not answered", async () => {
    const chat = await cluster.lineChat();
    await deliver(chat, "How many are you?");
    await cluster.sql`update senders set paused_until = now() + interval '1 day' where id = ${chat.sender.id}`;
    await chat.app.send(chat.conversation, menu("Tea", "Coffee"), AUTO);
    await expect
      .poll(
        () =>
          cluster.sql`select from lanes where name = ${chat.conversation} and owner is null and due_at > now() + interval '1 hour'`,
      )
      .toHaveLength(1);
    expect(await meaningOf(chat, "2")).toBe("text");
  });
});

test("a person's file is kept as a download, unless it is a program", async () => {
  const chat = await cluster.liveChat();
  const send = async (filename, data) =>
    (await arrival(chat, { document: { filename, data: Buffer.from(data).toString("base64") } })).content;
  const files = {
    "part.stl": Buffer.alloc(134),
    "rows.parquet": bytes("PAR1\x15\0\x15\x0ePAR1"),
    "shop.db": Buffer.concat([bytes("SQLite format 3\0")], 512),
    "logo.svg": '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>',
    "page.html": "<!doctype html><script>alert(1)</script>",
    "note.txt": bytes("d\xe9j\xe0 vu"),
    backup: "#!/bin/sh\ntar c .\n",
  };
  for (const [name, data] of Object.entries(files)) {
    const content = await send(name, data);
    expect(content, name).toMatchObject({ type: "media", filename: name });
    const got = await download(chat.app, content);
    expect(got.content).toEqual(Buffer.from(data));
    expect(got.headers["content-disposition"]).toMatch(/^attachment/);
    const passedOn = await chat.app.send(chat.conversation, { type: "media", file_id: content.file_id });
    expect(passedOn.status, name).toBe(/svg|html/.test(name) ? 422 : 202);
  }
  for (const start of ["MZ\x90", "\x7fELF\x02", "\xcf\xfa\xed\xfe"]) {
    const content = await send("notes.txt", Buffer.concat([bytes(start)], 200));
    expect(content).toMatchObject({ type: "file_blocked", reason: "unsupported_type" });
  }
});

describe("on Telegram", () => {
  test("what we do not model stays in `original`, and a live photo is its picture", async () => {
    const chat = await cluster.liveChat();
    const origin = { type: "channel", chat: { id: -1, title: "News" }, message_id: 7, date: 1 };
    const external_reply = { origin, chat: origin.chat, message_id: 7 };
    expect((await arrival(chat, { text: "Is this true?", external_reply })).original).toEqual({
      type: "external_reply",
      external_reply,
    });
    expect((await arrival(chat, { photo: true, live: true })).content).toMatchObject({
      kind: "image",
      mime_type: "image/jpeg",
    });

    const from = { id: chat.person.id, first_name: "A" };
    const raw = (message_id, more) => ({
      update: { message: { message_id, from, chat: { ...from, type: "private" }, ...more } },
    });
    expect((await arrival(chat, raw(90, { text: "Hi", mood: "calm" }))).original).toEqual({
      type: "message",
      mood: "calm",
    });
    const { content } = await arrival(chat, raw(91, { web_app_data: { data: "size=L", button_text: "Order" } }));
    expect(content.text).toBe("Web app data:\n- data: size=L\n- button text: Order");
  });
});

describe("on WhatsApp", () => {
  test("each kind of message has readable text", async () => {
    const chat = await cluster.numberChat();
    const raw = (more) => () => pushMessages(chat, { ...written(""), text: undefined, ...more });
    const permission = { type: "call_permission_reply", call_permission_reply: { response: "reject" } };
    for (const [action, text] of [
      [{ form: { size: "L", extras: ["lid"] } }, 'Form answer:\n- size: L\n- extras: ["lid"]'],
      [{ call: true }, "Tried to reach you with a WhatsApp voice call."],
      [{ unsupported: true }, "Sent a kind of message that WhatsApp does not pass on to businesses."],
      [raw({ type: "interactive", interactive: permission }), "Declined to be called."],
      [raw({ type: "interactive" }), "Gave an answer that WhatsApp did not pass on."],
      [raw({ type: "gift_card", gift_card: { worth: "€5" } }), "Gift card:\n- worth: €5"],
    ]) {
      expect(await arrival(chat, action)).toMatchObject({ content: { text }, original: { type: expect.any(String) } });
    }
    const { original } = await arrival(chat, { text: "In blue?", product: "MUG" });
    expect(original).toMatchObject({ type: "product", referred_product: { product_retailer_id: "MUG" } });
    expect((await arrival(chat, raw({ text: { body: "Hi" }, mood: "calm" }))).original).toEqual({
      type: "message",
      mood: "calm",
    });
  });

  test("edits and deletions hold, in whatever order and however often they come", async () => {
    const live = await cluster.numberApp();
    const change = (type, { id }, more, hours = 0) => ({
      ...written("", { timestamp: hoursAgo(hours) }),
      text: undefined,
      type,
      [type]: { original_message_id: id, ...more },
    });
    const edit = (of, body, hours) => change("edit", of, { message: { type: "text", text: { body } } }, hours);
    const [kept, gone, overtaken] = [written("v1"), written("secret"), written("secret too")];
    const steps = [
      kept,
      gone,
      edit(kept, "v3", 1),
      edit(kept, "v2", 2),
      change("revoke", gone),
      edit(gone, "secret v2"),
    ];
    for (const message of [...steps, change("revoke", overtaken), overtaken, gone]) {
      await pushMessages(live, message);
      await settle(live);
    }
    const { conversation } = await heard(live.app, "v1");
    const { data } = (await live.app.get(`/v1/conversations/${conversation.id}/messages`)).body;
    expect(data.map(({ status, content }) => [status, content.text])).toEqual([
      ["unsent", ""],
      ["unsent", ""],
      ["received", "v3"],
    ]);
    expect(JSON.stringify(await live.app.events())).not.toContain("secret");
  });

  test.each([131000, 2])("a send that is answered with %i is not made again, and its status decides", async (code) => {
    const chat = await cluster.numberChat();
    await cluster.fault({ number: chat.number.id, method: "messages", mode: "fail_after", code });
    expect((await deliver(chat, "Once")).status).toBe("sent");
    await deliver(chat, "Next");
    expect((await chat.person.received()).map(({ text }) => text)).toEqual(["Once", "Next"]);
  });

  test("an unpaid bill stops sending, and not receiving", async () => {
    const chat = await cluster.numberChat();
    await cluster.fault({ number: chat.number.id, method: "messages", mode: "fail", code: 131042 });
    await chat.app.send(chat.conversation, "Waits");
    await chat.app.nextEvent("sender.status_changed", ({ data }) => data.reason === "billing_problem");
    await cluster.stopRole("poller");
    await cluster.start("poller");
    expect((await arrival(chat, { text: "Anyone?" })).content.text).toBe("Anyone?");
    expect(await chat.person.received()).toEqual([]);
  });

  test("stereo Opus and video that is not H.264 are refused, or go as documents", async () => {
    const chat = await cluster.numberChat();
    const [stereo, video] = [await sample(cluster, "voice"), await sample(cluster, "video")];
    stereo[stereo.indexOf("OpusHead") + 9] = 2;
    const hevc = bytes(video.toString("latin1").replaceAll("avc1", "hvc1").replace("avcC", "hvcC"));
    for (const [type, file] of [
      ["voice", stereo],
      ["media", stereo],
      ["media", hevc],
    ]) {
      const content = { type, file_id: (await uploaded(chat.app, file)).id };
      expect((await chat.app.send(chat.conversation, content)).status).toBe(422);
      expect((await deliver(chat, content, AUTO)).delivered_as.type).toBe("document");
      expect((await chat.person.next()).file.kind).toBe("document");
    }
    await deliver(chat, { type: "media", file_id: (await uploaded(chat.app, video)).id });
    expect((await chat.person.next()).file.kind).toBe("video");
  });
});

describe.each(["lineChat", "numberChat"])("what a person takes back: %s", (kind) => {
  test("takes its file with it", async () => {
    const chat = await cluster[kind]();
    const { id, content } = await arrival(chat, { photo: true, caption: "My passport" });
    await chat.person.act({ unsend: 2 });
    await expect.poll(async () => (await chat.app.get(`/v1/messages/${id}`)).body.status).toBe("unsent");
    expect((await chat.app.get(`/v1/files/${content.file_id}`)).status).toBe(404);
  });

  test("is not answered, and nor is what they have edited", async () => {
    const chat = await turnChat(cluster, kind);
    await chat.say("Tuesday");
    for (const [action, left] of [
      [{ edit: 2, text: "Friday" }, "Hello\nFriday"],
      [{ unsend: 2 }, "Hello"],
      [{ unsend: 1 }],
    ]) {
      const stale = await chat.next();
      await chat.person.act(action);
      await chat.get(stale, "wait=20");
      expect(await chat.answer(stale, { reply: "Booked" })).toMatchObject(SUPERSEDED);
      const [turn] = await chat.claim();
      expect(turn?.text).toBe(left);
      if (turn) await chat.release(turn);
    }
  });
});
