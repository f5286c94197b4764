import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { AUTO, markdown } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";
import { eventually, pauseRole, textsOf, untilResting } from "../support/spec.ts";
import { openGroup, openLineGroup } from "./helpers.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });

const approval = (contact) => ({
  type: "buttons",
  text: "Well?",
  once: true,
  for: [contact],
  buttons: [
    { id: "yes", label: "Approve" },
    { id: "no", label: "Decline" },
  ],
});

describe("an approval", () => {
  test("counts only from the person asked, also after a restart", async () => {
    const { app, ada, bob, conversation, hears, sent, heard } = await openGroup(cluster);
    await ada.say("Jeeves");
    const { from } = (await hears("Jeeves")).data.message;
    await app.send(conversation, approval(from));
    await sent(1);
    await (await pauseRole(cluster, "poller"))();
    await bob.act({ tap: "Approve" });
    await ada.act({ tap: "Decline" });
    await hears("Decline");
    expect((await heard()).slice(1)).toMatchObject([{ from, addressed: true, content: { button_id: "no" } }]);
  });

  test("on iMessage stays open while others talk and are answered", async () => {
    const { app, ada, bob, screen, hears, heard } = await openLineGroup(cluster);
    await ada.say("Jeeves");
    const { conversation, from } = (await hears("Jeeves")).data.message;
    await app.send(conversation, approval(from), AUTO);
    await screen.next();
    await bob.say("1");
    await bob.say("Jeeves, me too");
    await hears("Jeeves, me too");
    await app.outcome((await app.send(conversation, "No, Bob")).body.id);
    await ada.say("2");
    await hears("Decline");
    expect((await heard()).map(({ content }) => content.button_id ?? content.text)).toEqual([
      "Jeeves",
      "Jeeves, me too",
      "no",
    ]);
  });
});

describe("mentions", () => {
  test("ping a member, and nothing else in a text pings anyone", async () => {
    const { app, ada, bob, conversation, hears, sent } = await openGroup(cluster);
    await bob.direct.say("Not a member");
    await ada.say("Jeeves");
    const [member, outsider] = [
      (await hears("Jeeves")).data.message.from,
      (await hears("Not a member")).conversation.contact,
    ];
    await app.send(
      conversation,
      markdown(`[Ada](contact:${member}), [Bob](contact:${outsider}), @carol, \`@code\`, [x](tg://user?id=5)`),
    );
    await app.send(conversation, "@carol a@b.org https://example.org/@carol");
    await app.send((await hears("Not a member")).conversation.id, markdown(`[Ada](contact:${member}) @carol`));
    expect(await sent(2)).toMatchObject([
      { text: "Ada, Bob, ＠carol, @code, x (tg://user?id=5)", pings: [String(ada.id)] },
      { text: "＠carol a@b.org https://example.org/@carol" },
    ]);
    expect((await sent(2))[1].pings).toBeUndefined();
    expect((await bob.direct.next()).text).toBe("Ada @carol");
  });

  test("ping a member on iMessage", async () => {
    const { app, ada, screen, hears } = await openLineGroup(cluster);
    await ada.say("Jeeves");
    const { conversation, from } = (await hears("Jeeves")).data.message;
    await app.send(conversation, markdown(`Hello [Ada](contact:${from})!`));
    expect(await screen.next()).toMatchObject({ text: "Hello Ada!", pings: [ada.id] });
  });
});

describe("topics", () => {
  test("each is a conversation, General is the chat itself, and a chain of replies is none", async () => {
    const { app, ada, conversation, hears, sent, heard } = await openGroup(
      cluster,
      { groups: "all" },
      { forum: true, admin: true },
    );
    const { id: topic } = await ada.act({ new_topic: "Trips" });
    await ada.say("In trips", { topic });
    const general = await ada.say("In general");
    await ada.say("A reply", { reply_to: general.id });
    expect((await hears("A reply")).conversation.id).toBe(conversation);
    const inTopic = await hears("In trips");
    expect(inTopic.conversation).toMatchObject({ kind: "group", title: "Trips", parent: conversation });
    expect(inTopic.data.message.reply_to).toBeUndefined();
    await app.outcome((await app.send(inTopic.conversation.id, "To trips")).body.id);
    await app.send(conversation, "To general");
    const [first, second] = await sent(2);
    expect([first.topic, second.topic]).toEqual([topic, undefined]);
    await ada.act({ reaction: "👍", message: first.id });
    expect((await app.nextEvent("reaction.added")).conversation.id).toBe(inTopic.conversation.id);
    expect(await heard()).toHaveLength(3);
  });

  test.each(["liveChat", "chat"])(
    "in a private chat keep their answers and taps, with groups off (%s)",
    async (kind) => {
      const { app, person, conversation } = await cluster[kind]();
      const { id: topic } = await person.act({ new_topic: "Taxes" });
      await person.say("Help", { topic });
      const event = await app.nextEvent("message.received", ({ data }) => data.message.content.text !== "Hello");
      expect(event).toMatchObject({
        conversation: { kind: "direct", title: "Taxes", parent: conversation },
        data: { message: { content: { text: "Help" } } },
      });
      await app.outcome((await app.send(event.conversation.id, approval(event.conversation.contact))).body.id);
      expect((await person.next()).topic).toBe(topic);
      await person.act({ tap: "Approve" });
      const tap = await app.nextEvent("message.received", ({ data }) => data.message.content.type === "button_reply");
      expect(tap.conversation.id).toBe(event.conversation.id);
      await app.patch(`/v1/conversations/${tap.conversation.id}`, { opted_in: false });
      expect((await app.send(conversation, "Offer")).status).toBe(403);
    },
  );
});

describe("a group that changes", () => {
  test.each([false, true])(
    "into a supergroup keeps its conversation and its queue (new chat first: %s)",
    async (new_first) => {
      const { app, bot, ada, conversation, hears, change, sent, conversations } = await openGroup(cluster);
      await ada.say("Jeeves, before");
      const before = (await hears("Jeeves, before")).data.message;
      await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 60 });
      await app.send(conversation, "Queued", { reply_to: before.id });
      await untilResting(cluster, conversation);
      await change({ supergroup: true, new_first });
      for (const text of ["Jeeves, after 1", "Jeeves, after 2"]) await ada.say(text);
      expect((await hears("Jeeves, after 1")).conversation.id).toBe(conversation);
      await hears("Jeeves, after 2");
      cluster.clock.advance({ seconds: 61 });
      await cluster.emptyRedis();
      expect((await sent(1)).map(({ text, reply_to }) => [text, reply_to])).toEqual([["Queued", undefined]]);
      expect(await conversations()).toHaveLength(1);
    },
  );

  test("is followed by a send even if no poller has heard of it", async () => {
    const { app, conversation, change, sent } = await openGroup(cluster);
    await pauseRole(cluster, "poller");
    await change({ supergroup: true });
    await app.send(conversation, "Found you");
    expect(textsOf(await sent(1))).toEqual(["Found you"]);
  });

  test("has its new name, its members and its anonymous admins", async () => {
    const { ada, bob, conversation, change, hears, names } = await openGroup(cluster, {}, { supergroup: true });
    await ada.act({ join: true });
    await bob.act({ join: true });
    await bob.act({ join: false });
    await change({ title: "Clan" });
    await ada.say("Jeeves, who am I?", { anonymous: true });
    const event = await hears("Jeeves, who am I?");
    expect(event.conversation.title).toBe("Clan");
    expect(event.data.message).toMatchObject({ from: event.conversation.contact, addressed: true });
    expect(await names(conversation)).toEqual(["Ada"]);
  });
});

test("no send ever reaches a chat other than its conversation's", async () => {
  const step = fc.record({ writer: fc.nat(1), place: fc.nat(6), migrates: fc.nat(9) });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 25 }), async (steps) => {
      const { app, bot, group, ada, bob, change } = await openGroup(cluster, { groups: "all" });
      const forum = await cluster.simulate("POST", "/groups", { bot: bot.username, forum: true, privacy: false });
      const topicIn = async (where) => ({ ...where, topic: (await ada.direct.act({ new_topic: "T", ...where })).id });
      const places = [
        {},
        await topicIn({}),
        { group: group.id },
        { group: group.id },
        { group: forum.id },
        await topicIn({ group: forum.id }),
        await topicIn({ group: forum.id }),
      ];
      await subscribe(app, ({ data }) => ({ reply: data.message.content.text }));
      const expected = [];
      for (const { writer, place, migrates } of steps) {
        const where = places[place];
        const { direct } = place === 1 ? ada : [ada, bob][writer];
        expected.push(`${where.group ?? direct.id}/${where.topic}`);
        await direct.say(expected.at(-1), where);
        if (migrates === 0) await change({ supergroup: true });
      }
      await eventually(() => app.events("type=message.sent")).toHaveLength(steps.length);
      const chats = [
        ["people", ada.id],
        ["people", bob.id],
        ["groups", group.id],
        ["groups", forum.id],
      ];
      const seen = [];
      for (const [kind, id] of chats) {
        const { data } = await cluster.simulate("GET", `/${kind}/${id}/messages?bot=${bot.username}`);
        for (const { text, topic } of data) expect(text).toBe(`${id}/${topic}`);
        seen.push(...textsOf(data));
      }
      // What was sent before a group moved stays in its old chat.
      const elsewhere = (texts) => texts.filter((text) => !text.startsWith(`${group.id}/`)).sort();
      expect(elsewhere(seen)).toEqual(elsewhere(expected));
    }),
    { seed: 23, numRuns: 5 },
  );
});

describe("at Telegram's own rates", () => {
  const paced = useCluster({ realRates: true });

  test("a group's sixth message in a row waits, and a direct chat does not", async () => {
    const { app, ada, conversation, hears, sent } = await openGroup(paced);
    await ada.say("Jeeves");
    await ada.direct.say("Hello");
    const direct = (await hears("Hello")).conversation.id;
    for (const text of "123456") await app.send(conversation, text);
    await sent(5);
    await untilResting({ sql: paced.sql, clock: { now: () => paced.clock.now() + 1500 } }, conversation);
    await app.send(direct, "At once");
    expect((await ada.direct.next()).text).toBe("At once");
    paced.clock.advance({ seconds: 5 });
    await sent(6);
  });
});
