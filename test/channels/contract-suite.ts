// What every channel promises. `contract.test.ts` runs it on the simulator, and `test/live` on the real vendors.
import { describe, expect, test } from "vitest";
import { AUTO, markdown } from "../content/helpers.ts";
import { download, png, uploaded } from "../support/files.ts";

const PICTURE = png({ width: 40, height: 30 });
const DRINKS = ["Tea", "Coffee", "Juice", "Water", "Milk"].map((label) => ({ id: `drink:${label}`, label }));
const AS_WRITTEN = String.raw`E:\jobs\.cache and __init__`;
const question = (count) => ({ type: "buttons", text: "Which?", buttons: DRINKS.slice(0, count) });
const bytesOf = async ({ url }) => Buffer.from(await (await fetch(url)).arrayBuffer());
const unsupported = { status: 422, body: { error: { type: "unsupported_content" } } };

/** The agent's side of a chat, from now on. */
async function agentOf(chat) {
  const { app, conversation } = chat;
  let cursor = await app.lastEventId();
  async function next(type) {
    const event = await app.nextEvent(type, (it) => it.conversation.id === conversation, cursor);
    cursor = event.id;
    return event.data;
  }
  const { data: history } = (await app.get(`/v1/conversations/${conversation}/messages?limit=100`)).body;
  return {
    ...chat,
    next,
    heard: async () => (await next("message.received")).message,
    theirs: history.find(({ status }) => status === "received"),
    can: (await app.get(`/v1/capabilities?conversation=${conversation}`)).body,
    act: (action) => app.post(`/v1/conversations/${conversation}/${action}`),
    stored: async ({ id }) => (await app.get(`/v1/messages/${id}`)).body,
    async send(content, more = {}) {
      const answer = await app.send(conversation, content, { ...AUTO, ...more });
      expect(answer.status, answer.text).toBe(202);
      const message = await app.outcome(answer.body.id);
      expect(message.error).toBeUndefined();
      return message;
    },
  };
}

const lastOf = async ({ shown }) => (await shown()).at(-1);
const lastOwn = async ({ person }) => (await person.chat()).data.findLast(({ from }) => from === "person");
const writes = (phone, text) => phone.do(`Send: ${text}`, ({ person }) => person.say(text));

/** `open` gives a chat whose person has written, and their `phone`. */
export function describeContract(channel, open) {
  const check = (name, run) => test(name, async (context) => run(await agentOf(await open(context)), context));

  describe(`the contract of ${channel}`, () => {
    check("text goes unchanged and in order, both ways", async ({ phone, send, heard }) => {
      const written = ["café 24/7 🎉", "same", "same"];
      await phone.do(`Send three messages: ${written.join(", then ")}`, async ({ person }) => {
        for (const text of written) await person.say(text);
      });
      for (const text of written) expect((await heard()).content.text.toLowerCase()).toBe(text);
      const lines = ["<b>Dear</b> & co", "two\nlines", "same", "same", "مرحبا"];
      for (const line of lines) await send(line);
      await phone.sees(`Did these come, in this order? ${JSON.stringify(lines)}`, async ({ texts }) =>
        expect(await texts()).toEqual(lines),
      );
    });

    check("the contact is found by each of their addresses", async ({ app, contact }) => {
      const addresses = Object.values((await app.get(`/v1/contacts/${contact}`)).body.address);
      expect(addresses).not.toEqual([]);
      for (const address of addresses) {
        const { body } = await app.get(`/v1/contacts?address=${encodeURIComponent(address)}`);
        expect(body.data, address).toMatchObject([{ id: contact }]);
      }
    });

    check("a long text goes whole, ahead of the next", async ({ app, conversation, phone, send, can }) => {
      const words = Array.from({ length: can.limits.text_characters / 4 }, (_, index) => `word${index}`);
      expect(await app.send(conversation, words.join(" "))).toMatchObject(unsupported);
      const { body } = await app.send(conversation, words.join(" "), AUTO);
      await send("After");
      const { total, sent } = (await app.outcome(body.id)).parts;
      expect(sent).toBe(total);
      await phone.sees(
        `Did ${total} messages run from word0 to ${words.at(-1)}, followed by "After"?`,
        async ({ texts }) => {
          expect(await texts()).toHaveLength(total + 1);
          expect((await texts()).join(" ").split(/\s+/)).toEqual([...words, "After"]);
        },
      );
    });

    check("markdown loses no word, link or path, and shows none of its syntax", async ({ phone, send }) => {
      await send(
        markdown(`# Bill\n\n**Paid** by <guest>, see [the receipt](https://example.com/r)\n\n- ${AS_WRITTEN}`),
      );
      await phone.sees(`Does the bill have a link, "<guest>" and "${AS_WRITTEN}", but no # or **?`, async (screen) => {
        const { text, entities = [] } = await lastOf(screen);
        expect(text).toMatch(/Bill.*Paid.*by <guest>, see the receipt/s);
        expect(text).toContain(AS_WRITTEN);
        expect(text).not.toMatch(/#|\*\*|\]\(/);
        expect([text, ...entities.map(({ url }) => url)].join()).toContain("https://example.com/r");
      });
    });

    for (const count of [2, 5]) {
      check(`a choice among ${count} buttons comes as button_reply`, async ({ phone, send, heard }) => {
        const { id } = await send(question(count));
        await phone.do("Choose Coffee: tap it, or send its number.", async (screen) => {
          const { text, buttons } = await lastOf(screen);
          await screen.person.act(buttons ? { tap: "Coffee" } : { text: /(\d)\. Coffee/.exec(text)[1] });
        });
        const tapped = { type: "button_reply", button_id: "drink:Coffee", label: "Coffee", message: id };
        expect((await heard()).content).toEqual(tapped);
      });
    }

    check("a picture and a voice note arrive, and can be sent back", async ({ app, phone, send, heard }) => {
      await phone.do("Send a photo, and then a voice message.", async ({ person }) => {
        await person.act({ photo: PICTURE.toString("base64") });
        await person.act({ voice: true });
      });
      const [picture, voice] = [(await heard()).content, (await heard()).content];
      expect([picture, voice]).toMatchObject([{ type: "media", kind: "image" }, { type: "voice" }]);
      const files = [(await download(app, picture)).content, (await download(app, voice)).content];
      await send({ type: "media", file_id: picture.file_id, caption: "Yours" });
      await send({ type: "voice", file_id: voice.file_id });
      await phone.sees('Did both come back, with the word "Yours", and does the recording play?', async ({ shown }) => {
        expect((await shown()).flatMap(({ text }) => text ?? [])).toEqual(["Yours"]);
        const back = await Promise.all((await shown()).flatMap(({ file }) => file ?? []).map(bytesOf));
        expect([files, back]).toEqual([[PICTURE, files[1]], files]);
      });
    });

    check("an upload goes as a picture", async ({ app, phone, send }) => {
      await send({ type: "media", file_id: (await uploaded(app, PICTURE)).id });
      await phone.sees("Did a small picture come?", async (screen) =>
        expect(await bytesOf((await lastOf(screen)).file)).toEqual(PICTURE),
      );
    });

    check("replies quote a message, both ways", async ({ phone, send, heard, can }, { skip }) => {
      skip(channel === "slack", "Slack has threads instead");
      const first = await send("First");
      await phone.do('Reply to "First", quoting it.', async (screen) =>
        screen.person.say("About that", { reply_to: (await lastOf(screen)).id }),
      );
      const reply = await heard();
      expect(reply.reply_to).toBe(first.id);
      await send("About your reply", { reply_to: reply.id });
      if (!can.actions.reply_to) return;
      await phone.sees('Does "About your reply" quote yours?', async (screen) =>
        expect((await lastOf(screen)).reply_to).toBe((await lastOwn(screen)).id),
      );
    });

    check("reactions come and go, both ways", async ({ phone, send, next, theirs, can }, { skip }) => {
      skip(can.content.reaction !== "native");
      for (const emoji of ["👍", ""]) {
        await send({ type: "reaction", message: theirs.id, emoji });
        await phone.sees(emoji ? "Has your last message got a 👍?" : "Is the 👍 gone?", async (screen) =>
          expect((await lastOwn(screen)).reactions?.bot ?? "").toBe(emoji),
        );
      }
      const { id: message } = await send("Like it?");
      await phone.do('React to "Like it?" with 👍, wait a moment, and take that back.', async ({ person }) => {
        for (const reaction of ["👍", ""]) await person.act({ reaction });
      });
      const changes = [await next("reaction.added"), await next("reaction.removed")];
      expect(changes).toEqual(Array(2).fill({ message, emoji: "👍" }));
    });

    check("the person's edit changes the stored message", async ({ phone, heard, stored }) => {
      await writes(phone, "1200");
      const message = await heard();
      await phone.do("Edit that message to: 1300", async (screen) =>
        screen.person.act({ edit: (await lastOwn(screen)).id, text: "1300" }),
      );
      await expect.poll(() => stored(message)).toMatchObject({ content: { text: "1300" } });
    });

    check("what the person unsends is gone", async ({ app, phone, heard, stored }, { skip }) => {
      skip(channel === "telegram", "Telegram does not tell bots");
      await writes(phone, "PIN 918273");
      const message = await heard();
      await phone.do("Unsend that message, or delete it for everyone.", async (screen) =>
        screen.person.act({ unsend: (await lastOwn(screen)).id }),
      );
      await expect.poll(() => stored(message)).toMatchObject({ status: "unsent", content: { text: "" } });
      expect(JSON.stringify(await app.events())).not.toContain("PIN 918273");
    });

    for (const [action, seen, isSo] of [
      ["read", "Is your last message marked as read?", async (screen) => (await lastOwn(screen)).status === "read"],
      ["typing", "Did the chat show that someone is typing?", async ({ person }) => (await person.chat()).typing],
    ]) {
      check(`${action} works if the capabilities say so`, async ({ phone, act, heard, can }) => {
        await writes(phone, "ok");
        await heard();
        const { status, body } = await act(action);
        expect([status, body.delivered_as?.type]).toEqual([200, can.actions[action] ? undefined : "skipped"]);
        if (can.actions[action]) await phone.sees(seen, async (screen) => expect(await isSo(screen)).toBe(true));
      });
    }

    check("an edit works if the capabilities say so", async ({ app, phone, send, can }) => {
      const answer = await app.patch(`/v1/messages/${(await send("Draft")).id}`, { content: "Final", ...AUTO });
      expect(answer).toMatchObject(can.actions.edit ? { status: 200 } : unsupported);
      const text = can.actions.edit ? "Final" : "Draft";
      await phone.sees(`Does the last message say "${text}"?`, async ({ texts }) =>
        expect(await texts()).toEqual([text]),
      );
    });

    check("an unsend works if the capabilities say so", async ({ app, phone, send, can }) => {
      const answer = await app.delete(`/v1/messages/${(await send("Oops")).id}`);
      expect(answer).toMatchObject(can.actions.unsend ? { status: 200, body: { status: "unsent" } } : unsupported);
      await phone.sees(`Is "Oops" ${can.actions.unsend ? "gone" : "there"}?`, async ({ texts }) =>
        expect(await texts()).toEqual(can.actions.unsend ? [] : ["Oops"]),
      );
    });
  });
}
