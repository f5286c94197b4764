import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { AUTO, chatOf, deliver, received, shown } from "./helpers.ts";

const cluster = useCluster();
const question = (buttons, text = "Which?") => ({ type: "buttons", text, buttons });

describe("buttons", () => {
  test("a tap arrives as button_reply, with an id far longer than Telegram's 64 bytes, and is answered", async () => {
    const chat = await cluster.chat();
    const id = "é".repeat(256);
    const sent = await deliver(
      chat,
      question([
        { id: "no", label: "No" },
        { id, label: "Yes" },
        { url: "https://example.com/", label: "Site" },
      ]),
    );
    expect((await chat.person.next()).buttons).toMatchObject([
      { label: "No" },
      { label: "Yes" },
      { url: "https://example.com/" },
    ]);
    await chat.person.act({ tap: "Yes" });
    const [tap] = await received(chat.app, 1);
    expect(tap.content).toEqual({ type: "button_reply", button_id: id, label: "Yes", message: sent.id });
    const taps = async () => (await chatOf(cluster, chat.person)).data.flatMap((message) => message.taps ?? []);
    await expect.poll(taps).toMatchObject([{ answered: true }]);
    expect((await deliver(chat, "Noted", { reply_to: tap.id })).status).toBe("sent");
  });

  test("a tap made just before its label was edited still counts", async () => {
    const chat = await cluster.chat();
    const { id } = await deliver(chat, question([{ id: "yes", label: "Yes (3 left)" }]));
    const before = await chat.person.next();
    await chat.app.patch(`/v1/messages/${id}`, { content: question([{ id: "yes", label: "Yes (2 left)" }]) });
    await chat.person.act({ tap: before.buttons[0].data, message: before.id });
    expect((await received(chat.app, 1))[0].content.button_id).toBe("yes");
  });

  test("a tap proves that a message whose outcome was unknown arrived", async () => {
    const chat = await cluster.chat();
    await cluster.fault({ user_id: chat.person.id, mode: "lose_answer" });
    const { id, status } = await deliver(chat, question([{ id: "a", label: "A" }]));
    expect(status).toBe("failed");
    await chat.person.act({ tap: "A" });
    const { message } = (await chat.app.nextEvent("message.sent")).data;
    expect([message.id, message.error]).toEqual([id, undefined]);
    await chat.app.delete(`/v1/messages/${id}`);
    expect(await shown(chat.person)).toEqual([]);
  });

  test("the buttons of a split message are on its last part", async () => {
    const chat = await cluster.chat();
    await deliver(chat, question([{ id: "a", label: "A" }], "word ".repeat(1000)), AUTO);
    expect((await shown(chat.person)).map(({ buttons }) => buttons?.length)).toEqual([undefined, 1]);
    await chat.person.act({ tap: "A" });
    expect((await received(chat.app, 1))[0].content.button_id).toBe("a");
  });

  test("a link that Telegram would refuse is refused, or with auto written out", async () => {
    const chat = await cluster.chat();
    const content = question([{ url: "/docs", label: "Docs" }]);
    expect((await chat.app.send(chat.conversation, content)).body.error.param).toBe("content.buttons.0.url");
    expect((await deliver(chat, content, AUTO)).delivered_as.type).toBe("text");
    expect((await chat.person.next()).text).toContain("Docs: /docs");
  });

  test("data that is no button of this conversation reaches nobody", async () => {
    const [chat, other] = [await cluster.chat(), await cluster.chat()];
    await deliver(other, question([{ id: "secret", label: "Theirs" }]));
    await deliver(chat, question([{ id: "a", label: "Ours" }]));
    const message = (await chat.person.next()).id;
    for (const tap of [(await other.person.next()).buttons[0].data, "nonsense"])
      await chat.person.act({ tap, message });
    await chat.person.say("Done");
    expect((await received(chat.app, 1)).map(({ content }) => content.text)).toEqual(["Done"]);
    expect(await other.app.events("type=message.received")).toEqual([]);
  });

  test("a tap, edit or reaction on a message of the person's former app reaches nobody", async () => {
    const former = await cluster.chat();
    const { person } = former;
    const written = await person.say("Old");
    await deliver(former, question([{ id: "a", label: "A" }]));
    const message = (await person.next()).id;
    const { test: app } = await cluster.operatorApp();
    await app.patch("/v1/app", { settings: { inbound_edits: true } });
    await cluster.join(app, person);
    await person.act({ tap: "A" });
    await person.act({ reaction: "👍", message });
    await person.act({ edit: written.id, text: "Changed" });
    await person.say("New");
    await received(app, 1);
    expect((await app.events()).map(({ type }) => type)).toEqual(["conversation.started", "message.received"]);
    expect((await former.app.events()).at(-1).type).toBe("message.sent");
    expect((await former.app.get(`/v1/conversations/${former.conversation}/messages`)).text).not.toContain("Changed");
  });
});

describe("reactions", () => {
  async function withMessage() {
    const chat = await cluster.chat();
    const { id } = await chat.person.say("Hi");
    const [message] = await received(chat.app, 1);
    const onPhone = async () => (await chatOf(cluster, chat.person)).data.find((it) => it.id === id).reactions?.bot;
    return { ...chat, onPhone, reaction: (emoji) => ({ type: "reaction", message: message.id, emoji }) };
  }

  test("✍ with U+FE0F is sent, an empty emoji removes it, and so does an unsend", async () => {
    const chat = await withMessage();
    expect((await deliver(chat, chat.reaction("✍\uFE0F"))).status).toBe("sent");
    expect(await chat.onPhone()).toBe("✍");
    await deliver(chat, chat.reaction(""));
    expect(await chat.onPhone()).toBeUndefined();
    const { id } = await deliver(chat, chat.reaction("❤️‍🔥"));
    expect((await chat.app.delete(`/v1/messages/${id}`)).body.status).toBe("unsent");
    expect(await chat.onPhone()).toBeUndefined();
  });

  test("unsending an earlier reaction leaves the one that replaced it", async () => {
    const chat = await withMessage();
    const earlier = await deliver(chat, chat.reaction("👀"));
    await deliver(chat, chat.reaction("🔥"));
    expect((await chat.app.delete(`/v1/messages/${earlier.id}`)).body.status).toBe("unsent");
    expect(await chat.onPhone()).toBe("🔥");
  });

  test("every reaction that Telegram has is sent", async () => {
    const chat = await withMessage();
    const { data } = await (await fetch(`${cluster.simulator.url}/reactions`)).json();
    const statuses = await Promise.all(
      data.map(async (emoji) => (await chat.app.send(chat.conversation, chat.reaction(emoji))).status),
    );
    expect(statuses).toEqual(Array(73).fill(202));
    await deliver(chat, "Done");
    expect(await chat.app.events("type=message.failed")).toEqual([]);
  });

  test("🥑 is refused, or with auto sent as a reply", async () => {
    const chat = await withMessage();
    expect((await chat.app.send(chat.conversation, chat.reaction("🥑"))).status).toBe(422);
    expect((await deliver(chat, chat.reaction("🥑"), AUTO)).delivered_as.type).toBe("text");
    expect(await chat.person.next()).toMatchObject({ text: "🥑", reply_to: expect.any(Number) });
  });

  test("a reaction to another conversation's message is not found", async () => {
    const [chat, other] = [await cluster.chat(), await withMessage()];
    expect((await chat.app.send(chat.conversation, other.reaction("👍"))).body.error).toMatchObject({
      type: "not_found",
    });
  });

  test("a person's reaction, changed and removed, is events and no message", async () => {
    const chat = await cluster.chat();
    const { id: message } = await deliver(chat, "Like it?");
    for (const reaction of ["👍", "🔥", ""]) await chat.person.act({ reaction });
    await chat.app.nextEvent("reaction.removed", ({ data }) => data.emoji === "🔥");
    expect((await chat.app.events()).slice(2).map(({ type, data }) => [type, data])).toEqual([
      ["reaction.added", { message, emoji: "👍" }],
      ["reaction.removed", { message, emoji: "👍" }],
      ["reaction.added", { message, emoji: "🔥" }],
      ["reaction.removed", { message, emoji: "🔥" }],
    ]);
  });
});
