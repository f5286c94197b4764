import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { AUTO, markdown, received, sample } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { useDoor } from "../support/door.ts";
import { download, png, uploaded } from "../support/files.ts";

const door = await useDoor(() => cluster.simulator.url);
const cluster = useCluster({
  env: { WHATSAPP_ENABLED: "true", TELEGRAM_API_ROOT: door.url, WHATSAPP_API_ROOT: `${door.url}/graph/v25.0` },
  roles: [],
});
// Only now does the door lead somewhere.
beforeAll(async () => {
  for (const role of ["poller", "gate", "dispatcher", "api"]) await cluster.start(role);
});

/** All that this file knows of a channel: how to get a chat on it, and how a fault names its call that sends text. */
const CHANNELS = {
  telegram: {
    open: () => cluster.liveChat(),
    textCall: ({ bot }) => ({ bot: bot.username, method: "sendMessage" }),
  },
  imessage: {
    async open() {
      const chat = await cluster.lineChat();
      const url = chat.line.url.replace(cluster.simulator.url, door.url);
      await cluster.connectLine({ ...chat.line, url }, { app: chat.owner });
      return chat;
    },
    textCall: ({ line }) => ({ line: line.id, method: "message/text" }),
  },
  whatsapp: {
    open: () => cluster.numberChat(),
    textCall: ({ number }) => ({ number: number.id, method: "messages" }),
  },
};

const PICTURE = png({ width: 40, height: 30 });
const DRINKS = ["Tea", "Coffee", "Juice", "Water", "Milk"].map((label) => ({ id: `drink:${label}`, label }));
const question = (count) => ({ type: "buttons", text: "Which?", buttons: DRINKS.slice(0, count) });
const bytesOf = async ({ url }) => Buffer.from(await (await fetch(url)).arrayBuffer());
const fileId = async ({ app }, bytes) => (await uploaded(app, bytes)).id;
const unsupported = { status: 422, body: { error: { type: "unsupported_content" } } };

/** For each content type, the forms in which an agent may have it. `native` promises that one goes as it is. */
const CONTENTS = {
  text: async () => ["Plain"],
  media: async (chat) => [{ type: "media", file_id: await fileId(chat, PICTURE) }],
  voice: async (chat) => [
    { type: "voice", file_id: await fileId(chat, await sample(cluster, "voice")) },
    { type: "voice", file_id: await fileId(chat, await sample(cluster, "audio")) },
  ],
  buttons: async () => [question(2)],
  reaction: async ({ hello }) => [{ type: "reaction", message: hello.id, emoji: "👍" }],
  async template({ app, sender, number }) {
    const draft = { name: "ready", language: "en_US" };
    const components = [{ type: "body", text: "Your order is ready." }];
    const { status } = await app.post("/v1/templates", {
      sender: sender.id,
      category: "utility",
      components,
      ...draft,
    });
    if (status === 201) {
      await cluster.simulate("POST", `/numbers/${number.id}/templates/ready`, { event: "APPROVED" });
      await app.nextEvent("template.status_changed", ({ data }) => data.template.status === "approved");
    }
    return [{ type: "template", ...draft }];
  },
};

describe.each(Object.entries(CHANNELS))("%s", (channel, { open, textCall }) => {
  async function start() {
    const chat = await open();
    const { app, conversation, person } = chat;
    const phone = async () => (await person.chat()).data;
    return {
      ...chat,
      phone,
      hello: (await received(app, 1))[0],
      can: (await app.get(`/v1/capabilities?conversation=${conversation}`)).body,
      texts: async () => (await person.received()).map(({ text }) => text),
      heard: async (count) => (await received(app, count + 1)).slice(1),
      act: (action) => app.post(`/v1/conversations/${conversation}/${action}`),
      /** As the agent under test sends everything. */
      async send(content, more = {}) {
        const answer = await app.send(conversation, content, { ...AUTO, ...more });
        expect(answer.status, answer.text).toBe(202);
        const message = await app.outcome(answer.body.id);
        expect(message.error).toBeUndefined();
        return message;
      },
    };
  }

  describe('one agent, with fallback "auto"', () => {
    test("exchanges text unchanged, in order both ways", async () => {
      const { app, conversation, person, heard, texts } = await start();
      const lines = ["café 24/7 🎉", "<b>Dear</b> & co", "two\nlines", "same", "same", "مرحبا"];
      for (const line of lines) await person.say(line);
      expect((await heard(lines.length)).map(({ content }) => content.text)).toEqual(lines);
      for (const line of lines) await app.send(conversation, line, AUTO);
      await expect.poll(texts).toEqual(lines);
    });

    test("finds the contact by each of their addresses", async () => {
      const { app, contact } = await start();
      const addresses = Object.values((await app.get(`/v1/contacts/${contact}`)).body.address);
      expect(addresses).not.toEqual([]);
      for (const address of addresses) {
        const { body } = await app.get(`/v1/contacts?address=${encodeURIComponent(address)}`);
        expect(body.data, address).toMatchObject([{ id: contact }]);
      }
    });

    test("sends long text whole, as one message, ahead of the next", async () => {
      const { app, conversation, send, texts, can } = await start();
      const words = Array.from({ length: can.limits.text_characters / 4 }, (_, index) => `word${index}`);
      expect(await app.send(conversation, words.join(" "))).toMatchObject(unsupported);
      const { body } = await app.send(conversation, words.join(" "), AUTO);
      await send("After");
      const shown = await texts();
      expect(shown.join(" ").split(/\s+/)).toEqual([...words, "After"]);
      expect((await app.outcome(body.id)).parts).toEqual({ total: shown.length - 1, sent: shown.length - 1 });
    });

    test("sends markdown that loses no word or link, and shows none of its syntax", async () => {
      const { send, person } = await start();
      await send(markdown("# Bill\n\n**Paid** by <guest>, see [the receipt](https://example.com/r)\n\n- milk\n- eggs"));
      const { text, entities = [] } = await person.next();
      expect(text).toMatch(/Bill.*Paid.*by <guest>, see the receipt.*milk.*eggs/s);
      expect(text).not.toMatch(/#|\*\*|\]\(/);
      expect([text, ...entities.map(({ url }) => url)].join()).toContain("https://example.com/r");
    });

    test.each([2, 5])("asks with %i buttons, and gets the answer as button_reply", async (count) => {
      const { send, person, heard } = await start();
      const { id } = await send(question(count));
      const { text, buttons } = await person.next();
      // The person does what the phone invites: taps, or types the number beside their choice.
      await person.act(buttons ? { tap: "Coffee" } : { text: /(\d)\. Coffee/.exec(text)[1] });
      const [answer] = await heard(1);
      expect(answer.content).toEqual({ type: "button_reply", button_id: "drink:Coffee", label: "Coffee", message: id });
    });

    test("gets a picture and a voice note, and sends each back", async () => {
      const { app, send, person, heard } = await start();
      await person.act({ photo: PICTURE.toString("base64") });
      await person.act({ voice: true });
      const [picture, voice] = (await heard(2)).map(({ content }) => content);
      expect([picture, voice]).toMatchObject([{ type: "media", mime_type: "image/png" }, { type: "voice" }]);
      expect((await download(app, picture)).content).toEqual(PICTURE);

      await send({ type: "media", file_id: picture.file_id, caption: "Yours" });
      await send({ type: "voice", file_id: voice.file_id });
      const shown = await person.received();
      expect(shown.flatMap(({ text }) => text ?? [])).toEqual(["Yours"]);
      const files = await Promise.all(shown.flatMap(({ file }) => file ?? []).map(bytesOf));
      expect(files).toEqual([PICTURE, (await download(app, voice)).content]);
    });

    test("replies inline, and learns what the person replied to", async () => {
      const { send, person, heard, hello, can } = await start();
      const first = await send("First");
      await person.say("About that", { reply_to: (await person.next()).id });
      expect((await heard(1))[0].reply_to).toBe(first.id);
      await send("About your hello", { reply_to: hello.id });
      expect((await person.next()).reply_to).toBe(can.actions.reply_to ? 1 : undefined);
    });

    test("reacts and takes it back, and hears the person do the same", async () => {
      const { app, send, person, phone, hello } = await start();
      for (const emoji of ["👍", ""]) {
        await send({ type: "reaction", message: hello.id, emoji });
        expect((await phone())[0].reactions?.bot ?? "").toBe(emoji);
      }
      const { id: message } = await send("Like it?");
      for (const reaction of ["👍", ""]) await person.act({ reaction });
      await app.nextEvent("reaction.removed");
      const events = await app.events("type=reaction.added&type=reaction.removed&type=message.received");
      expect(events.slice(1)).toMatchObject([
        { type: "reaction.added", data: { message, emoji: "👍" } },
        { type: "reaction.removed", data: { message, emoji: "👍" } },
      ]);
    });

    test("never shows a message twice when the answer to its send is lost", async () => {
      const chat = await start();
      await cluster.fault({ ...textCall(chat), mode: "lose_answer" });
      const { body } = await chat.app.send(chat.conversation, "Once", AUTO);
      await chat.send("Next");
      expect(await cluster.faultsLeft()).toBe(0);
      expect(await chat.texts()).toEqual(["Once", "Next"]);
      const { error } = await chat.app.outcome(body.id);
      expect([undefined, "delivery_unknown"]).toContain(error && (error.channel_code ?? error.type));
    });

    test("keeps messages queued while connections are refused, then shows each once, in order", async () => {
      const { app, conversation, texts } = await start();
      onTestFinished(door.open);
      await door.shut();
      const ids = [];
      for (const text of ["One", "Two"]) ids.push((await app.send(conversation, text, AUTO)).body.id);
      const resting = () => cluster.sql`
        select from lanes where name = ${conversation} and owner is null and due_at > ${new Date(cluster.clock.now())}`;
      await expect.poll(resting).toHaveLength(1);
      expect((await app.get(`/v1/messages/${ids[0]}`)).body.status).toBe("queued");
      await door.open();
      cluster.clock.advance({ seconds: 5 });
      for (const id of ids) expect((await app.outcome(id)).error).toBeUndefined();
      expect(await texts()).toEqual(["One", "Two"]);
    });
  });

  describe("GET /v1/capabilities tells the truth about", () => {
    test("the channel, and names nothing that goes untested here", async () => {
      const { app, can } = await start();
      expect(can).toMatchObject({ channel, window: { open: true } });
      expect(Object.keys(can.content).sort()).toEqual(Object.keys(CONTENTS).sort());
      expect(Object.keys(can.actions).sort()).toEqual(["edit", "read", "reply_to", "typing", "unsend"]);
      const { content, actions } = can;
      expect((await app.get(`/v1/capabilities?channel=${channel}`)).body).toMatchObject({ content, actions });
    });

    test.each(Object.keys(CONTENTS))("%s", async (type) => {
      const chat = await start();
      const contents = await CONTENTS[type](chat);
      async function goes(more) {
        for (const content of contents) {
          const before = await chat.phone();
          const answer = await chat.app.send(chat.conversation, content, more);
          if (answer.status !== 202) {
            expect(answer).toMatchObject(unsupported);
            continue;
          }
          const { error, delivered_as } = await chat.app.outcome(answer.body.id);
          expect([error, delivered_as !== undefined]).toEqual([undefined, more === AUTO]);
          expect(await chat.phone()).not.toEqual(before);
          return true;
        }
        return false;
      }
      const found = (await goes({})) ? "native" : (await goes(AUTO)) ? "fallback" : "unsupported";
      expect(chat.can.content[type]).toBe(found);
    });

    test("typing", async () => {
      const { act, person, can } = await start();
      expect((await person.chat()).typing).toBe(false);
      const { status, body } = await act("typing");
      expect([status, body.delivered_as?.type]).toEqual([200, can.actions.typing ? undefined : "skipped"]);
      expect((await person.chat()).typing).toBe(can.actions.typing);
    });

    test("read", async () => {
      const { act, phone, can } = await start();
      const isRead = async () => (await phone())[0].status === "read";
      expect(await isRead()).toBe(false);
      const { status, body } = await act("read");
      expect([status, body.delivered_as?.type]).toEqual([200, can.actions.read ? undefined : "skipped"]);
      expect(await isRead()).toBe(can.actions.read);
    });

    test("edit", async () => {
      const { app, send, texts, can } = await start();
      const answer = await app.patch(`/v1/messages/${(await send("Draft")).id}`, { content: "Final", ...AUTO });
      expect(answer).toMatchObject(can.actions.edit ? { status: 200 } : unsupported);
      expect(await texts()).toEqual([can.actions.edit ? "Final" : "Draft"]);
    });

    test("unsend", async () => {
      const { app, send, texts, can } = await start();
      const answer = await app.delete(`/v1/messages/${(await send("Oops")).id}`);
      expect(answer).toMatchObject(can.actions.unsend ? { status: 200, body: { status: "unsent" } } : unsupported);
      expect(await texts()).toEqual(can.actions.unsend ? [] : ["Oops"]);
    });
  });
});
