import { lineCredentials } from "@switchboard/channels/imessage/credentials";
import { createIMessage } from "@switchboard/channels/imessage/imessage";
import { describe, expect, onTestFinished, test } from "vitest";
import { AUTO, deliver, markdown, received, sample } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { png, uploaded } from "../support/files.ts";
import { openLine, soon } from "./imessage-helpers.ts";

const cluster = useCluster({ env: { IMESSAGE_SENDS_PER_SECOND: "1000" } });
const refused = (status, error) => ({ status, body: { error } });
const start = ({ app, sender }, address, content = "Hi") =>
  app.post("/v1/messages", { sender: sender.id, to: { address }, content });

describe("content", () => {
  test("sends and capabilities follow the Private API", async () => {
    const chat = await openLine(cluster);
    const { app, conversation } = chat;
    const [hello] = await received(app, 1);
    expect((await chat.can()).actions).toEqual({ reply_to: true, edit: true, unsend: true, typing: true, read: true });
    await deliver(chat, "On", { reply_to: hello.id });
    await chat.change({ helper_connected: false });
    expect((await deliver(chat, "Just off")).status).toBe("sent");
    await soon(async () => Object.values((await chat.can()).actions)).not.toContain(true);

    const like = { type: "reaction", message: hello.id, emoji: "👍" };
    expect(await app.send(conversation, like)).toMatchObject(refused(422, { type: "unsupported_content" }));
    expect(await app.send(conversation, "Re", { reply_to: hello.id })).toMatchObject(
      refused(422, { param: "reply_to" }),
    );
    expect((await deliver(chat, like, AUTO)).delivered_as.type).toBe("text");
    expect(await chat.texts()).toEqual(["On", "Just off", "👍"]);
    const calls = await chat.calls("message/text");
    expect(calls[0]).toMatchObject({ method: "private-api", selectedMessageGuid: expect.any(String) });
    expect(calls.at(-1).method).toBe("apple-script");

    await chat.change({ helper_connected: true });
    await cluster.connectLine(chat.line, { app: chat.owner });
    await soon(async () => (await chat.can()).content.reaction).toBe("native");
  });

  test("formatting needs a fallback, and Markdown without any does not", async () => {
    const chat = await openLine(cluster);
    const styled = markdown("**Now** ~~$9~~ [here](https://example.com/a)");
    expect((await chat.app.send(chat.conversation, styled)).status).toBe(422);
    await deliver(chat, styled, AUTO);
    expect((await deliver(chat, markdown("2 \\* 3"))).delivered_as).toBeUndefined();
    expect(await chat.texts()).toEqual(["Now ~$9~ here (https://example.com/a)", "2 * 3"]);
  });

  test("buttons are numbered, and a number comes back as the button", async () => {
    const chat = await openLine(cluster);
    const buttons = ["Tea", "Coffee"].map((label) => ({ id: label.toLowerCase(), label }));
    const question = { type: "buttons", text: "Which?", buttons };
    expect((await chat.app.send(chat.conversation, question)).status).toBe(422);
    const { id } = await deliver(chat, question, AUTO);
    expect(await chat.texts()).toEqual(["Which?\n\n1. Tea\n2. Coffee"]);
    await chat.person.say("7");
    await chat.person.say("2.");
    expect((await received(chat.app, 3)).slice(1).map(({ content }) => content)).toEqual([
      { type: "text", text: "7" },
      { type: "button_reply", button_id: "coffee", label: "Coffee", message: id },
    ]);
  });

  test("a caption follows its picture, and only MP3 is a voice message", async () => {
    const chat = await openLine(cluster);
    const idOf = async (bytes) => (await uploaded(chat.app, bytes)).id;
    await deliver(chat, { type: "media", file_id: await idOf(png({ width: 4, height: 3 })), caption: "Look" });
    await deliver(chat, { type: "voice", file_id: await idOf(await sample(cluster, "audio")) });
    const opus = { type: "voice", file_id: await idOf(await sample(cluster, "voice")) };
    expect((await chat.app.send(chat.conversation, opus)).status).toBe(422);
    const shown = await chat.person.received();
    expect(shown.map(({ text, file }) => text ?? file.kind)).toEqual(["photo", "Look", "voice"]);
  });

  test("a tapback is set, replaced and removed by its name", async () => {
    const chat = await openLine(cluster);
    const [{ id: message }] = await received(chat.app, 1);
    for (const emoji of ["👍🏽", "❤", "", ""]) {
      expect((await deliver(chat, { type: "reaction", message, emoji })).status).toBe("sent");
    }
    expect((await chat.calls("message/react")).map(({ reaction }) => reaction)).toEqual(["like", "love", "-love"]);
  });

  test("a message is edited and unsent", async () => {
    const chat = await openLine(cluster);
    const path = `/v1/messages/${(await deliver(chat, "Tuesday")).id}`;
    expect((await chat.app.patch(path, { content: "Friday" })).status).toBe(200);
    expect(await chat.texts()).toEqual(["Friday"]);
    expect((await chat.app.delete(path)).body.status).toBe("unsent");
    expect(await chat.texts()).not.toContain("Friday");
  });

  test("a change that comes too late is refused", async () => {
    const { line, person } = await openLine(cluster);
    const old = await person.say("Old", { from_operator: true, sent_ago_ms: 20 * 60_000 });
    const channel = createIMessage();
    onTestFinished(channel.close);
    const chat = { credentials: lineCredentials({ ...line, url: `${line.url}/api/v1/` }), recipient: person.address };
    const shown = { part: { method: "text", fields: { message: "Old" } }, channelMessageId: old.vendor_id };
    const signal = AbortSignal.timeout(5000);
    const tooOld = { kind: "refused", refusal: { channel_code: "too_old" } };
    const after = { method: "text", fields: { message: "New" } };
    expect(await channel.changes.edit(chat, shown, after, signal)).toMatchObject(tooOld);
    expect(await channel.changes.unsend(chat, shown, signal)).toMatchObject(tooOld);
  });

  test("typing shows, and `auto_read` marks the chat read", async () => {
    const chat = await openLine(cluster);
    await chat.app.post(`/v1/conversations/${chat.conversation}/typing`, {});
    await soon(async () => (await chat.person.chat()).typing).toBe(true);
    await chat.app.patch("/v1/app", { settings: { auto_read: true } });
    const before = (await chat.calls("chat/read")).length;
    await chat.person.say("Seen?");
    await soon(async () => (await chat.calls("chat/read")).length).toBeGreaterThan(before);
  });
});

describe("a relay that is slow or silent", () => {
  test("a lost answer is made good by a look in the chat, which no earlier twin passes for", async () => {
    const chat = await openLine(cluster);
    await deliver(chat, "Same");
    await chat.fault({ method: "message/text", mode: "lose_answer" });
    const { id, status } = await deliver(chat, "Same");
    expect(status).toBe("sent");
    expect(await chat.texts()).toEqual(["Same", "Same"]);
    await chat.person.act({ reaction: "👍" });
    expect((await chat.app.nextEvent("reaction.added")).data.message).toBe(id);
  });

  test("a send that is not in the chat either is unknown, and is not repeated", async () => {
    const chat = await openLine(cluster);
    await chat.fault({ method: "message/text", mode: "fail" });
    const { body } = await chat.app.send(chat.conversation, "Maybe");
    await soon(async () => {
      if ((await cluster.faultsLeft()) === 0) cluster.clock.advance({ seconds: 5 });
      return (await chat.app.get(`/v1/messages/${body.id}`)).body.error?.channel_code;
    }).toBe("delivery_unknown");
    expect(await chat.texts()).toEqual([]);
  });

  test("an answer that takes 100 s is awaited", async () => {
    const chat = await openLine(cluster);
    await chat.fault({ method: "message/text", mode: "delay", seconds: 100 });
    const { body } = await chat.app.send(chat.conversation, "Slow");
    await soon(cluster.faultsLeft).toBe(0);
    // In steps, as time passes for a gate that renews its lease.
    for (let step = 1; step <= 100; step++) {
      cluster.clock.advance({ seconds: 1 });
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    await cluster.clearFaults();
    expect((await chat.app.outcome(body.id)).status).toBe("sent");
    expect(await chat.texts()).toEqual(["Slow"]);
  });
});

describe("who may be written to", () => {
  test("a reply-only line starts nothing", async () => {
    const chat = await openLine(cluster);
    expect(chat.sender.can_start).toBe(false);
    expect(await start(chat, "+15555550177")).toMatchObject(refused(403, { channel_code: "reply_only" }));
    expect((await start(chat, chat.person.address)).status).toBe(202);
  });

  test("a stranger is written to only once their consent is recorded", async () => {
    const live = await cluster.lineApp({ canStart: true });
    const { app } = live;
    expect(await start(live, "555 0177")).toMatchObject(refused(400, { param: "to.address" }));
    const { body: first } = await start(live, "+1 (555) 555-0177");
    expect(await app.outcome(first.id)).toMatchObject({ status: "failed", error: { type: "outside_window" } });

    await app.patch(`/v1/conversations/${first.conversation}`, { opted_in: true });
    expect((await deliver({ app, conversation: first.conversation }, "Welcome")).status).toBe("sent");
    const person = live.person("+15555550177");
    expect((await person.received()).map(({ text }) => text)).toEqual(["Welcome"]);
    await person.say("Thanks");
    expect((await received(app, 1))[0].conversation).toBe(first.conversation);
  });

  test("a shared line is joined by code, but not for an anonymous app", async () => {
    const { person } = await cluster.lineApp({ shared: true });
    const { test: app } = await cluster.operatorApp();
    const member = person();
    await member.say(`Join ${app.joinCode}`);
    const { conversation } = await app.nextEvent("conversation.started");
    expect((await deliver({ app, conversation: conversation.id }, "In")).status).toBe("sent");

    const { senders } = await (await fetch(`${cluster.url}/v1/sandbox/keys`, { method: "POST" })).json();
    expect(senders.map(({ channel }) => channel)).toEqual(["telegram", "imessage"]);
    const anonymous = await cluster.sandboxApp();
    await person().say(`join ${anonymous.joinCode}`);
    const joined = await anonymous.nextEvent("conversation.started");
    expect(await anonymous.send(joined.conversation.id, "Out")).toMatchObject(
      refused(403, { channel_code: "sandbox_channel_not_included" }),
    );
  });

  test("a new line's budget begins at a fifth and is full after 14 days", async () => {
    const live = await cluster.lineApp({ canStart: true });
    let next = 1000;
    async function startsLeft() {
      for (let count = 0; ; count++) {
        const { status, body } = await start(live, `+1555555${next++}`, `Hi, number ${next}`);
        if (status !== 202) return [count, body.error.type];
      }
    }
    expect(await startsLeft()).toEqual([3, "new_contact_limit"]);
    cluster.clock.advance({ days: 14 });
    expect(await startsLeft()).toEqual([15, "new_contact_limit"]);
  });
});
