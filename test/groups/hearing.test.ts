import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";
import { eventually, invalid, placesHolding, textsOf } from "../support/spec.ts";
import { openGroup, openLineGroup } from "./helpers.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });

describe("the four modes", () => {
  test("off stores nothing, and the sender shows that it ignored a group", async () => {
    const { app, sender, ada, caughtUp, conversations, set } = await openGroup(cluster, { groups: "off" });
    expect(sender.groups).toBe("off");
    await ada.say("Jeeves, off_secret");
    await caughtUp();
    expect(await conversations()).toEqual([]);
    expect(await placesHolding(cluster, ["off_secret", String(ada.id)])).toEqual([]);
    expect((await app.get(`/v1/senders/${sender.id}`)).body.group_ignored_at).toBeDefined();
    expect((await set({ groups: "all" })).body.group_ignored_at).toBeUndefined();
  });

  test("addressed keeps mentions, replies, commands and wake words, and nothing of the rest or its writer", async () => {
    const { app, bot, ada, bob, conversation, caughtUp, heard, sent } = await openGroup(cluster);
    await app.send(conversation, "Hello all");
    const [ours] = await sent(1);
    const wanted = [
      `hi @${bot.username.toUpperCase()}`,
      "/list",
      `/list@${bot.username}`,
      "well, JÉEVES?",
      "jeevesさん",
    ];
    for (const text of wanted) await ada.say(text);
    await ada.say("a reply", { reply_to: ours.id });
    for (const text of ["@other_bot private_talk", "/list@other_bot private_talk", "jeevesish private_talk"])
      await bob.say(text);
    await caughtUp();
    expect(textsOf(await heard())).toEqual([...wanted, "a reply"]);
    expect((await heard()).every(({ addressed }) => addressed)).toBe(true);
    expect(await placesHolding(cluster, ["private_talk", String(bob.id)])).toEqual([]);
  });

  test("context gives a turn the other talk, which makes no event and no turn", async () => {
    const { ada, bob, next, claim, heardTexts } = await openGroup(cluster, { groups: "context" });
    await bob.say("Pizza on Friday?");
    await ada.say("Jeeves, book it");
    const turn = await next();
    expect(turn).toMatchObject({
      text: "Jeeves, book it",
      from: { display_name: "Ada", kind: "person" },
      contact: { kind: "group" },
      conversation: { kind: "group", title: "Family" },
    });
    expect(turn.history).toMatchObject([{ text: "Pizza on Friday?", from_name: "Bob", addressed: false }]);
    expect(await claim()).toEqual([]);
    expect(await heardTexts()).toEqual(["Jeeves, book it"]);
  });

  test("all announces everything, and the writer is the contact of their direct chat", async () => {
    const { ada, hears } = await openGroup(cluster, { groups: "all" });
    await ada.direct.say("In private");
    await ada.say("In public");
    const [direct, grouped] = [await hears("In private"), await hears("In public")];
    expect(grouped.data.message).toMatchObject({ from: direct.conversation.contact, addressed: false });
    expect([direct.conversation.kind, grouped.conversation.kind]).toEqual(["direct", "group"]);
  });

  test.each(["addressed", "context"])("in %s, an edit that adds the bot's name wakes the agent", async (groups) => {
    const { ada, next } = await openGroup(cluster, { groups });
    const { id } = await ada.say("what time is it");
    await ada.act({ edit: id, text: "Jeeves, what time is it" });
    expect((await next()).text).toBe("Jeeves, what time is it");
  });

  test("an album goes with its caption", async () => {
    const { ada, heard } = await openGroup(cluster);

    await ada.act({ photo: true, album: "1", caption: "Jeeves, which?" });
    await ada.act({ photo: true, album: "1" });

    await eventually(heard).toHaveLength(2);
  });

  test("only a channel that has groups, and only a sender of the app's own, can turn them on", async () => {
    const { app, sender, owner } = await cluster.numberApp();
    expect(await app.patch(`/v1/senders/${sender.id}`, { groups: "all" })).toMatchObject(invalid("groups"));
    const [shared] = (await owner.test.get("/v1/senders")).body.data;
    expect((await owner.test.patch(`/v1/senders/${shared.id}`, { groups: "all" })).status).toBe(403);
  });
});

describe("the trace names each reason for silence", () => {
  test("privacy mode, and then a message that was not addressed", async () => {
    const { bot, ada, conversation, verdict, change, caughtUp } = await openGroup(cluster, {}, { privacy: true });
    expect(await ada.say(`@${bot.username} hello`)).toMatchObject({ unheard: true });
    expect(await verdict(conversation)).toMatchObject({
      code: "privacy_mode",
      hint: expect.stringContaining("/setprivacy"),
    });
    await change({ admin: true });
    await ada.say("hello");
    await caughtUp();
    expect(await verdict(conversation)).toMatchObject({
      code: "not_addressed",
      hint: expect.stringContaining("wake word"),
    });
  });

  test("groups being turned off, and the bot being removed", async () => {
    const { app, conversation, verdict, change, set, caughtUp } = await openGroup(cluster);
    await change({ removed: true });
    await caughtUp();
    expect((await verdict(conversation)).code).toBe("removed_from_group");
    const { body } = await app.send(conversation, "Anyone?");
    expect((await app.outcome(body.id)).error.channel_code).toBe("removed_from_group");
    await change({ removed: false });
    await caughtUp();
    await set({ groups: "off" });
    expect(await verdict(conversation)).toMatchObject({
      code: "not_addressed",
      hint: expect.stringContaining("ignores groups"),
    });
  });

  test("a writer who was not invited", async () => {
    const { app, sender, ada, bob, conversation, verdict, heardTexts, hears, shown } = await openGroup(cluster, {
      groups: "context",
      access: "invited",
    });
    await bob.say("Jeeves, stranger_talk");
    await eventually(() => verdict(conversation)).toMatchObject({
      code: "not_addressed",
      hint: expect.stringContaining("invit"),
    });
    const { body: invite } = await app.post("/v1/invites", { sender: sender.id, external_id: "ada" });
    await ada.direct.say(`/start ${new URL(invite.link).searchParams.get("start")}`);
    await ada.say("Jeeves, hello");
    await hears("Jeeves, hello");
    expect(await heardTexts()).toEqual(["Jeeves, hello"]);
    expect(await placesHolding(cluster, ["stranger_talk"])).toEqual([]);
    expect(await shown()).toEqual([]);
  });
});

describe("other bots", () => {
  test("are never addressed", async () => {
    const { member, conversation, verdict, caughtUp, heard } = await openGroup(cluster);
    await member("Rival", { is_bot: true }).say("Jeeves, hello");
    await caughtUp();
    expect(await heard()).toEqual([]);
    expect((await verdict(conversation)).hint).toContain("Another bot");
  });

  test("are heard with all, and cannot keep an exchange going", async () => {
    const { app, member, ada, conversation, verdict, sent, caughtUp, heardTexts, hears } = await openGroup(cluster, {
      groups: "all",
    });
    await subscribe(app, ({ data }) => (data.message.from ? { reply: "You first" } : {}));
    const rival = member("Rival", { is_bot: true });
    for (const round of [1, 2, 3]) {
      await rival.say(`No, you ${round}`);
      await sent(round);
    }
    await rival.say("No, you 4");
    await caughtUp();
    expect(await heardTexts()).toHaveLength(3);
    await eventually(async () => (await verdict(conversation)).hint).toContain("kept answering");
    await ada.say("Stop it");
    await hears("Stop it");
    await rival.say("Sorry");
    await hears("Sorry");
  });

  test("on iMessage, where they pass for people, are stopped after 20 exchanges", async () => {
    const { app, ada, screen, caughtUp, heard } = await openLineGroup(cluster, { groups: "all" });
    await subscribe(app, ({ data }) => (data.message.from ? { reply: "You first" } : {}));
    for (let round = 0; round < 20; round++) {
      await ada.say("No, you");
      await screen.next();
    }
    await ada.say("No, you");
    await caughtUp();
    expect(await heard()).toHaveLength(20);
  });
});

test("on iMessage, a reply to the line is heard even before the gate has recorded what it quotes", async () => {
  const { app, line, ada, screen, hears, heardTexts } = await openLineGroup(cluster);
  const talk = await ada.say("Just talk");
  await ada.say("Helper, hello", { mentions: [line.handle] });
  const { conversation } = await hears("Helper, hello");
  const { id } = await app.outcome((await app.send(conversation.id, "Hello")).body.id);
  await cluster.sql`update messages set channel_message_id = null where id = ${id}`;
  await ada.say("More talk", { reply_to: talk.id });
  await ada.say("Thanks", { reply_to: (await screen.next()).id });
  await ada.say("ok jeeves");
  await hears("ok jeeves");
  expect(await heardTexts()).toEqual(["Helper, hello", "Thanks", "ok jeeves"]);
});

test("on iMessage, a mention, a reply and a wake word are heard, and the members are known", async () => {
  const { app, line, ada, bob, screen, hears, heardTexts, names, conversations } = await openLineGroup(cluster);
  await bob.say("Just talk");
  await ada.say("Helper, hello", { mentions: [line.handle] });
  const { conversation } = await hears("Helper, hello");
  await app.send(conversation.id, "Hello");
  await bob.say("Thanks", { reply_to: (await screen.next()).id });
  await ada.say("ok jeeves");
  await hears("ok jeeves");
  expect(await heardTexts()).toEqual(["Helper, hello", "Thanks", "ok jeeves"]);
  expect(await names(conversation.id)).toEqual([ada.id, bob.id].sort());
  await bob.act({ group_change: "participant-left" });
  await ada.act({ group_change: "group-name-change", title: "Just us" });
  await eventually(conversations).toMatchObject([{ title: "Just us" }]);
  expect(await names(conversation.id)).toEqual([ada.id]);
  expect(await ada.direct.received()).toEqual([]);
});

test("a reaction counts even if the send that it concerns is not recorded yet", async () => {
  const { app, bot, bob, conversation, sent, caughtUp } = await openGroup(cluster, {}, { admin: true });
  await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "delay", seconds: 15 });
  const { body: message } = await app.send(conversation, "Lunch?");
  await eventually(cluster.faultsLeft).toBe(0);
  await cluster.sql.begin(async (sql) => {
    await sql`set local idle_in_transaction_session_timeout = 0`;
    await sql`select from lanes where name = ${conversation} for update`;
    await cluster.clearFaults();
    await bob.act({ reaction: "👍", message: (await sent(1))[0].id });
    await caughtUp();
  });
  expect((await app.nextEvent("reaction.added")).data).toMatchObject({ message: message.id, emoji: "👍" });
});

test("nobody opts a group out, and a reaction counts only on a message of the agent's", async () => {
  const { app, ada, bob, conversation, sent, caughtUp, conversations } = await openGroup(
    cluster,
    { groups: "context" },
    { admin: true },
  );
  await app.patch("/v1/app", { settings: { opt_out_words: ["stop"] } });
  const own = await ada.say("/stop");
  await app.send(conversation, "No");
  await bob.act({ reaction: "🔥", message: own.id });
  await bob.act({ reaction: "👍", message: (await sent(1))[0].id });
  await caughtUp();
  expect((await app.events("type=reaction.added")).map(({ data }) => data)).toMatchObject([
    { emoji: "👍", from: expect.stringMatching(/^ct_/) },
  ]);
  expect(await conversations()).toMatchObject([{ opted_in: true }]);
});
