import { Switchboard } from "@switchboard/client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DiscordSessions } from "../../apps/simulator/src/discord/gateway.ts";
import { AUTO, deliver, markdown } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";
import { eventually, invalid, pauseRole, placesHolding, textsOf } from "../support/spec.ts";
import { turnsOf } from "../support/turns.ts";

// A long markdown text waits for the parser's thread, which under test compiles its source as it starts.
const cluster = useCluster({ timing: { commandDeadlineMs: 30_000 } });
const IN_GENERAL = { channel: "general" };
const MENTION = { channel: "general", mention: true };

async function open(channel) {
  const chat = await cluster.teamChat(channel);
  const { app, root, state, newPerson } = chat;
  const change = (changes) => cluster.simulate("PATCH", root, changes);
  const bare = (text) => text?.replace("@switchboard ", "");
  return {
    ...chat,
    change,
    general: newPerson("channel-general"),
    hears: (text) =>
      app.nextEvent(
        "message.received",
        ({ data: { message } }) => bare(message.content.text ?? message.content.label) === text,
      ),
    heard: async () => (await app.events("type=message.received")).map(({ data }) => bare(data.message.content.text)),
    calls: async (method) =>
      (await cluster.simulate("GET", `${root}/calls`)).data.filter((call) => call.method === method),
    /** Stops the poller, and ends whatever the vendor would replay. Gives a way to start it again. */
    async goAway() {
      const resume = await pauseRole(cluster, "poller");
      await change({ socket: "invalidate" });
      await eventually(async () => (await state()).sockets).toBe(0);
      return resume;
    },
  };
}

describe.each(["slack", "discord"])("%s", (channel) => {
  const post = channel === "slack" ? "chat.postMessage" : "create_message";

  test("a mention gets one answer, in its place, and other talk is not stored", async () => {
    const { app, sender, person, general, hears, heard } = await open(channel);
    expect(sender.groups).toBe("addressed");
    await subscribe(app, ({ data }) => ({ reply: `Re ${data.message.addressed}` }));
    await person.say("idle_talk", IN_GENERAL);
    const { id } = await person.say("help", MENTION);
    expect(await general.next()).toMatchObject(
      channel === "slack" ? { text: "Re true", topic: id } : { text: "Re true" },
    );
    await person.say("last", MENTION);
    await hears("last");
    expect(await heard()).toEqual(["Hello", "help", "last"]);
    expect(await placesHolding(cluster, ["idle_talk"])).toEqual([]);
  });

  test("a thread goes on once the bot is addressed in it, and its turn has the message that it hangs from", async () => {
    const { app, person, newPerson, general, hears } = await open(channel);
    const turns = turnsOf(app);
    await turns.answer(await turns.next());
    await person.say("wake", MENTION);
    const first = await turns.next();
    await turns.answer(first);
    await deliver({ app, conversation: first.conversation.parent ?? first.conversation.id }, "Lunch is at one");
    const { id: thread } = await general.next();
    await person.say("where?", { ...MENTION, thread });
    const turn = await turns.next();
    expect(textsOf(turn.history)).toEqual(["Lunch is at one"]);
    await turns.answer(turn, { reply: "Upstairs" });
    expect((await general.next()).topic).toBe(thread);
    await newPerson().say("thanks", { ...IN_GENERAL, thread });
    expect((await hears("thanks")).conversation.id).toBe(turn.conversation.id);
  });

  test("what was written during a restart arrives once and in order, threads included", async () => {
    const { person, goAway, hears, heard, change } = await open(channel);
    const { id: thread } = await person.say("root", MENTION);
    await person.say("t0", { ...MENTION, thread });
    await hears("t0");
    const resume = await goAway();
    const many = Array.from({ length: 230 }, (_, index) => `d${index}`);
    for (const text of many) await person.say(text);
    await person.say("t1", { ...IN_GENERAL, thread });
    await person.say("c1", MENTION);
    await resume();
    await person.say("d-live");
    await person.say("t2", { ...IN_GENERAL, thread });
    for (const text of ["d-live", "t2", "c1"]) await hears(text);
    for (const socket of ["drop", "invalidate", "refresh"]) {
      await change({ socket });
      await person.say(`d-${socket}`);
      await hears(`d-${socket}`);
    }
    const texts = await heard();
    const starting = (letter) => texts.filter((text) => text.startsWith(letter));
    expect(starting("d")).toEqual([...many, "d-live", "d-drop", "d-invalidate", "d-refresh"]);
    expect([starting("t"), starting("c")]).toEqual([["t0", "t1", "t2"], ["c1"]]);
  });

  test("catching up does not bring back a person who was erased", async () => {
    const { app, person, newPerson, contact, goAway, hears } = await open(channel);
    await person.say("erased_words", MENTION);
    await hears("erased_words");
    await app.delete(`/v1/contacts/${contact}`);
    const resume = await goAway();
    await newPerson().say("later", MENTION);
    await resume();
    await hears("later");
    await eventually(() => placesHolding(cluster, ["erased_words"])).toEqual([]);
  });

  test("in a busy team, catching up brings back nothing that was erased or left out", async () => {
    const { app, person, newPerson, contact, goAway, hears, heard } = await open(channel);
    const other = newPerson();
    await person.say("erased_early", MENTION);
    const { id: thread } = await other.say("root", IN_GENERAL);
    await other.say("before the bot", { ...IN_GENERAL, thread });
    await other.say("wake", { ...MENTION, thread });
    for (let index = 0; index < 250; index++) await other.say(`talk ${index}`, IN_GENERAL);
    await other.say("last", MENTION);
    await hears("last");
    await app.delete(`/v1/contacts/${contact}`);
    const resume = await goAway();
    await other.say("later", MENTION);
    await other.say("later here", { ...IN_GENERAL, thread });
    await resume();
    for (const text of ["later", "later here"]) await hears(text);
    await eventually(() => placesHolding(cluster, ["erased_early", "before the bot"])).toEqual([]);
    expect((await heard()).filter(Boolean).sort()).toEqual(["last", "later", "later here", "wake"]);
  });

  test("an answer to a message that was deleted in a channel is refused", async () => {
    const { app, person, hears } = await open(channel);
    const turns = turnsOf(app);
    await turns.answer(await turns.next());
    const { id } = await person.say("oops", MENTION);
    const turn = await turns.next();
    await person.act({ ...IN_GENERAL, unsend: id });
    await person.say("marker");
    await hears("marker");
    expect((await app.post(`/v1/turns/${turn.id}/answer`, { reply: "Stale" })).status).toBe(409);
  });

  test("with context, a mention's turn has the channel's talk before it", async () => {
    const { app, sender, person, newPerson } = await open(channel);
    await app.patch(`/v1/senders/${sender.id}`, { groups: "context" });
    const turns = turnsOf(app);
    await turns.answer(await turns.next());
    await newPerson().say("The build is red", IN_GENERAL);
    await person.say("why?", MENTION);
    expect(textsOf((await turns.next()).history)).toEqual(["The build is red"]);
  });

  test("a thread under the bot's own message needs no mention", async () => {
    const { app, person, general, hears } = await open(channel);
    await person.say("wake", MENTION);
    const { conversation } = await hears("wake");
    await deliver({ app, conversation: conversation.parent ?? conversation.id }, "Lunch is at one");
    await person.say("where?", { ...IN_GENERAL, thread: (await general.next()).id });
    expect((await hears("where?")).data.message.addressed).toBe(true);
  });

  test("a request to wait during catching up loses nothing", async () => {
    const { person, aim, goAway, hears } = await open(channel);
    const resume = await goAway();
    await person.say("patient");
    await cluster.fault({
      ...aim,
      method: channel === "slack" ? "conversations.history" : "history",
      mode: "fail",
      retry_after: 1,
    });
    await resume();
    await hears("patient");
    expect(await cluster.faultsLeft()).toBe(0);
  });

  test.each(channel === "slack" ? ["conversations.history", "apps.connections.open"] : ["history", "gateway"])(
    "a request to wait, in answer to %s, binds the next poller too",
    async (method) => {
      const { sender, person, aim, goAway, hears } = await open(channel);
      const resume = await goAway();
      await person.say("patient");
      await cluster.fault({ ...aim, method, mode: "fail", retry_after: 3 });
      await resume();
      const waitEnd = async () =>
        JSON.parse((await cluster.sql`select cursor from feeds where sender_id = ${sender.id}`)[0].cursor).quietUntil;
      await eventually(waitEnd).toBeDefined();
      await (await pauseRole(cluster, "poller"))();
      await hears("patient");
      expect(Date.now() + 5).toBeGreaterThanOrEqual(await waitEnd());
    },
  );

  test("buttons work after a restart, and those for one tap go", async () => {
    const chat = await open(channel);
    const { person, state, hears } = chat;
    await deliver(chat, { type: "buttons", text: "Tea?", once: true, buttons: [{ id: "y", label: "Yes" }] });
    await (await chat.goAway())();
    await eventually(async () => (await state()).sockets).toBe(1);
    await person.act({ tap: "Yes" });
    await hears("Yes");
    await eventually(async () => (await person.received())[0].buttons).toBeUndefined();
    if (channel === "discord") expect(await chat.calls("interaction")).toHaveLength(1);
  });

  test.each(["lose_answer", "fail_after"])(
    "a send whose answer is lost (%s) is proved, and shown once",
    async (mode) => {
      const chat = await open(channel);
      await cluster.fault({ ...chat.aim, method: post, mode, count: channel === "slack" ? 1 : 2 });
      expect((await deliver(chat, "Once")).status).toBe("sent");
      expect(textsOf(await chat.person.received())).toEqual(["Once"]);
      expect(await chat.calls(post)).toHaveLength(channel === "slack" ? 1 : 2);
    },
  );

  test("no text pings anyone but an explicit mention, even after an edit", async () => {
    const { app, person, general, hears } = await open(channel);
    await person.say("hi", MENTION);
    const { conversation, from } = (await hears("hi")).data.message;
    const loud = `<!channel> <!here> @everyone <@${person.id}> <@&1>`;
    const { id } = await deliver({ app, conversation }, "quiet");
    await app.patch(`/v1/messages/${id}`, { content: `${loud} *plain*` });
    for (const content of [loud, markdown(`**${loud}** [x](<!channel>)`), markdown(`[Ada](contact:${from})`)])
      await deliver({ app, conversation }, content);
    const shown = await general.received();
    expect(shown.map(({ pings }) => pings)).toEqual([undefined, undefined, undefined, [person.id]]);
    expect(textsOf(shown).slice(0, 2)).toEqual([`${loud} *plain*`, loud]);
  });

  test("a long table is split between its rows, and each part is whole code", async () => {
    const chat = await open(channel);
    const rows = Array.from({ length: 300 }, (_, index) => `| item${index} | ${index * 7} |`);
    await deliver(chat, markdown(["| Item | Price |", "|-|-|", ...rows].join("\n")), AUTO);
    const parts = await chat.person.received();
    expect(parts.length).toBeGreaterThan(1);
    for (const { text, entities } of parts)
      expect(entities).toMatchObject([{ type: "pre", offset: 0, length: text.length }]);
    expect(
      textsOf(parts)
        .join("\n")
        .match(/^item\d+ +\d+$/gm),
    ).toHaveLength(300);
  });

  test("a streamed answer arrives as one durable message", async () => {
    const { app, conversation, person } = await open(channel);
    async function* pieces() {
      yield* ["Once upon ", "a time"];
    }
    await new Switchboard({ url: cluster.url, key: app.key }).messages.stream(conversation, pieces());
    expect((await person.next()).text).toBe("Once upon a time");
  });

  test("connecting says exactly what is missing", async () => {
    const { live } = await cluster.operatorApp();
    const missing = channel === "slack" ? ["im:history", "files:read"] : ["MESSAGE_CONTENT"];
    const { bot_token, app_token } = await cluster.simulate("POST", channel === "slack" ? "/workspaces" : "/servers", {
      missing,
    });
    const refused = await live.post("/v1/senders", { channel, bot_token, app_token });
    expect(refused).toMatchObject(invalid("bot_token"));
    for (const name of missing) expect(refused.body.error.message).toContain(name);
    const wrong = await live.post("/v1/senders", { channel, bot_token: `${bot_token}x`, app_token });
    expect(wrong.body.error.message).toContain("was refused");
    expect(refused.text + wrong.text).not.toContain(bot_token);
  });
});

describe("Slack", () => {
  test("an event is acknowledged only once it is stored", async () => {
    const { sender, person, state, hears } = await open("slack");
    await cluster.sql.begin(async (tx) => {
      await tx`select from feeds where sender_id = ${sender.id} for update`;
      await person.say("held");
      await eventually(
        () => cluster.sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
      ).toHaveLength(1);
      expect((await state()).unacknowledged).toBe(1);
    });
    await hears("held");
    await eventually(async () => (await state()).unacknowledged).toBe(0);
  });

  test("a socket that looks open and delivers nothing is replaced", async () => {
    const { person, change, hears, heard } = await open("slack");
    await change({ socket: "silence" });
    await person.say("into the void");
    await hears("into the void");
    expect(await heard()).toEqual(["Hello", "into the void"]);
  }, 60_000);

  test("a mention that an edit adds is answered in a thread", async () => {
    const { app, person, general } = await open("slack");
    await subscribe(app, () => ({ reply: "Here" }));
    const { id } = await person.say("help", IN_GENERAL);
    await person.act({ ...MENTION, edit: id, text: "help" });
    expect(await general.next()).toMatchObject({ text: "Here", topic: id });
  });

  test("a wrong app token is named", async () => {
    const { bot_token } = await cluster.simulate("POST", "/workspaces", {});
    const { live } = await cluster.operatorApp();
    expect(await live.post("/v1/senders", { channel: "slack", bot_token, app_token: "xapp-1" })).toMatchObject(
      invalid("app_token"),
    );
  });
});

describe("Discord", () => {
  test("a mention of the bot's role counts", async () => {
    const { person, hears } = await open("discord");
    await person.say("by role", { ...IN_GENERAL, mention: "role" });
    expect((await hears("by role")).data.message.addressed).toBe(true);
  });

  test("a restart resumes, which spends no identify and brings even a stranger's first message", async () => {
    const { newPerson, state, hears } = await open("discord");
    for (const text of ["one", "two", "three"]) {
      const resume = await pauseRole(cluster, "poller");
      await newPerson().say(text);
      await resume();
      await hears(text);
    }
    expect(await state()).toMatchObject({ identifies: 1, resumes: 3 });
  });

  test("the last identifies of the day are never spent", async () => {
    const { change, state, calls, goAway } = await open("discord");
    await change({ identifies_left: 50 });
    for (let restarts = 0; restarts < 3; restarts++) {
      const asked = (await calls("gateway")).length;
      await (await goAway())();
      await eventually(async () => (await calls("gateway")).length).toBeGreaterThan(asked);
    }
    expect(await state()).toMatchObject({ identifies: 1, identifies_left: 50 });
  });
});

test("a direct message that is written while Discord's new session is not ready yet is heard", async () => {
  const { person, goAway, hears } = await open("discord");
  const resume = await goAway();
  await person.say("while away");
  const { identify } = DiscordSessions.prototype;
  const held = [];
  const holding = vi.spyOn(DiscordSessions.prototype, "identify").mockImplementation(function (...given) {
    held.push(() => identify.apply(this, given));
  });
  onTestFinished(() => holding.mockRestore());
  await resume();
  await eventually(() => held.length).toBeGreaterThan(0);
  await person.say("before ready");
  holding.mockRestore();
  for (const letIn of held) letIn();
  await hears("while away");
  await hears("before ready");
});
