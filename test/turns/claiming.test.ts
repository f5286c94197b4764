import { actAsHolder, extendLease } from "@switchboard/core/turns/lease";
import { transact } from "@switchboard/shared/runtime/transaction";
import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { hear } from "../support/deliveries.ts";
import { png, uploaded } from "../support/files.ts";
import {
  anId,
  aTime,
  eventually,
  extraApi,
  freezeClock,
  invalid,
  NOT_FOUND,
  pauseRole,
  placesHolding,
  textsOf,
  times,
  unusedId,
} from "../support/spec.ts";
import { SUPERSEDED, TURN_ENDED, turnChat, turnsOf } from "../support/turns.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const wait = (seconds) => cluster.clock.advance({ seconds });

describe("a claim", () => {
  test.each(["liveChat", "lineChat", "numberChat"])("gives all that was written, once (%s)", async (kind) => {
    const { app, person, conversation, contact, say, next, claim, answer } = await turnChat(cluster, kind);
    await say("table for 4");
    const turn = await next();
    expect(turn).toMatchObject({
      id: anId("turn"),
      status: "open",
      reason: "message",
      conversation: (await app.get(`/v1/conversations/${conversation}`)).body,
      contact: (await app.get(`/v1/contacts/${contact}`)).body,
      text: "Hello\ntable for 4",
      history: [],
      sent: [],
      attempt: 1,
      expires_at: aTime,
    });
    expect(Date.parse(turn.expires_at) - Date.parse(turn.created_at)).toBe(120_000);
    expect(await claim()).toEqual([]);

    const answered = await answer(turn, { reply: ["One", "Two"] });
    expect(answered).toMatchObject({ status: 200, body: { status: "answered", answer: [{ turn: turn.id }, {}] } });
    expect(await person.nextTexts(2)).toEqual(["One", "Two"]);
    expect(await claim()).toEqual([]);
    await say("thanks");
    expect(await next()).toMatchObject({ text: "thanks", attempt: 1 });
  });

  test("waits until the person has been quiet, and for five windows at most", async () => {
    const { say, claim, answer, next } = await turnChat(cluster);
    await answer(await next());
    freezeClock(cluster);
    const merging = () => claim({ merge_window_ms: 10_000 });
    await say("a");
    wait(9);
    await say("b");
    wait(9);
    expect(await merging()).toEqual([]);
    wait(1);
    await answer((await merging())[0]);
    for (const text of "012345") {
      expect(await merging()).toEqual([]);
      await say(text);
      wait(9);
    }
    expect((await merging())[0].text).toBe([..."012345"].join("\n"));
  });

  test("takes the longest waiting first, and no two claims get one conversation", async () => {
    const { app, bot } = await cluster.liveApp();
    const [here, there] = [turnsOf(app), turnsOf((await extraApi(cluster)).client(app.key))];
    await here.claim();
    const names = Array.from({ length: 24 }, (_, index) => `person ${index}`);
    for (const name of names) await hear(app, cluster.person(bot.username), name);
    expect(textsOf(await here.claim({ limit: 4 }))).toEqual(names.slice(0, 4));
    const claims = await times(16, (index) => (index % 2 ? here : there).claim({ limit: 2, wait: 1 }));
    expect(textsOf(claims.flat()).sort()).toEqual(names.slice(4).sort());
  });

  test("that waits is woken by a message, and by a release, with no sweep to help it", async () => {
    const { app, say, next, answer, release } = await turnChat(cluster);
    await answer(await next());
    const there = turnsOf((await extraApi(cluster, {}, { sweepMs: 600_000 })).client(app.key));
    const first = there.next({ merge_window_ms: 50 });
    await say("now");
    const second = first.then(() => there.next());
    await release(await first);
    expect(await second).toMatchObject({ text: "now", attempt: 1 });
  });

  test("that waits finds a message whose wake-up was lost", async () => {
    const { app, say, next, answer } = await turnChat(cluster);
    await answer(await next());
    const deaf = await extraApi(cluster, { REDIS_PREFIX: `${cluster.env.REDIS_PREFIX}-elsewhere` });
    const waiting = turnsOf(deaf.client(app.key)).next();
    await say("unannounced");
    expect((await waiting).text).toBe("unannounced");
  });

  test("with on_start also gives a join, until the person writes", async () => {
    const { test: app } = await cluster.operatorApp();
    const { claim, next, answer } = turnsOf(app);
    const early = await cluster.join(app);
    expect(await claim()).toEqual([]);
    const greeting = await next({ on_start: true });
    expect(greeting).toMatchObject({ reason: "started", messages: [], text: "", contact: { id: early.contact } });
    await answer(greeting, { reply: "Welcome" });
    expect((await early.person.next()).text).toBe("Welcome");
    expect(await claim({ on_start: true })).toEqual([]);

    const { person } = await cluster.join(app);
    const overtaken = await next({ on_start: true });
    await hear(app, person, "Hi");
    expect(await answer(overtaken, { reply: "Welcome" })).toMatchObject(SUPERSEDED);
    expect(await next({ on_start: true })).toMatchObject({ reason: "message", text: "Hi" });
  });

  test.each([
    [{ limit: 0 }, "limit"],
    [{ limit: 101 }, "limit"],
    [{ lease_seconds: 901 }, "lease_seconds"],
    [{ wait: "soon" }, "wait"],
    [{ history_of: "everyone" }, "history_of"],
    [{ lease: 5 }, "lease"],
  ])("with %j is refused and takes nothing", async (body, param) => {
    const { app, next } = await turnChat(cluster);
    expect(await app.post("/v1/turns/claim", body)).toMatchObject(invalid(param));
    expect(await next()).toMatchObject({ text: "Hello", attempt: 1 });
  });
});

describe("an app's first claim", () => {
  test("finds what was written in the last day and had no send after it", async () => {
    const { app, bot } = await cluster.liveApp();
    const write = async (text, person = cluster.person(bot.username)) => ({
      person,
      ...(await hear(app, person, text)),
    });
    const old = await write("two days ago");
    cluster.clock.advance({ days: 2 });
    await write("today", old.person);
    await app.send((await write("answered")).conversation.id, "By an older agent");
    const half = await write("answered too");
    await app.send(half.conversation.id, "By an older agent");
    await write("but not this", half.person);
    expect(await cluster.sql`select from turn_states where app_id = ${old.app}`).toHaveLength(0);
    expect(textsOf(await turnsOf(app).claim({ limit: 10 }))).toEqual(["today", "but not this"]);
  });

  test("misses nobody who is writing at that moment", async () => {
    const { app, bot } = await cluster.liveApp();
    const { claim } = turnsOf(app);
    const writing = times(30, (index) => cluster.person(bot.username).say(`m${index}`));
    const texts = [];
    while (texts.length < 30) texts.push(...textsOf(await claim({ limit: 100, wait: 20 })));
    await writing;
    expect(new Set(texts).size).toBe(30);
  });
});

describe("an answer", () => {
  test("is refused once the person has written again, and the next turn has all their messages", async () => {
    const { say, next, claim, answer, get, sent } = await turnChat(cluster);
    const first = await next();
    const closed = get(first, "wait=20");
    await say("and Friday");
    expect((await closed).status).toBe("superseded");
    expect(await claim()).toEqual([]);
    expect(await answer(first, { reply: "Stale" })).toMatchObject(SUPERSEDED);
    const second = await next();
    expect(second).toMatchObject({ text: "Hello\nand Friday", attempt: 1 });
    expect(await answer(first, { reply: "Stale" })).toMatchObject(SUPERSEDED);
    await answer(second, { reply: "Fresh" });
    expect(await sent()).toEqual(["Fresh"]);
  });

  test("with if_latest false goes all the same, and what came since gets its own turn", async () => {
    const { person, say, next, answer } = await turnChat(cluster);
    const first = await next();
    await say("more");
    expect((await answer(first, { reply: "Anyway", if_latest: false })).body.status).toBe("answered");
    expect((await person.next()).text).toBe("Anyway");
    expect((await next()).text).toBe("more");
  });

  test.each([
    ["waits for its channel", {}],
    ["is scheduled", { send_at: "tomorrow" }],
  ])("that %s when the person writes is dropped, and its messages come again", async (_, more) => {
    const { app, bot, say, next, answer, get, person } = await turnChat(cluster);
    const first = await next();
    const send_at = more.send_at && new Date(cluster.clock.now() + 60_000).toISOString();
    if (!send_at) await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 60 });
    const { body } = await answer(first, { reply: "Stale", send_at });
    await eventually(cluster.faultsLeft).toBe(0);
    await say("wait");
    const second = await next();
    expect(second).toMatchObject({ text: "Hello\nwait", sent: [], history: [] });
    expect((await get(first)).status).toBe("superseded");
    await answer(second, { reply: "Fresh" });
    wait(61);
    expect((await app.outcome(body.answer[0].id)).error.channel_code).toBe("superseded");
    expect((await person.next()).text).toBe("Fresh");
  });

  test("is sent once however often it is repeated, and silence is an answer too", async () => {
    const { say, next, claim, answer, sent } = await turnChat(cluster);
    const turn = await next();
    const answers = await times(5, (index) => answer(turn, { reply: `Try ${index}` }));
    expect(new Set(answers.map(({ status, body }) => `${status} ${body.answer[0].id}`)).size).toBe(1);
    await say("ok");
    const silent = await next();
    expect((await answer(silent)).body).toMatchObject({ status: "answered", answer: [] });
    expect((await answer(silent, { reply: "After all" })).body.answer).toEqual([]);
    expect(await claim()).toEqual([]);
    expect(await sent()).toHaveLength(1);
  });

  test("that is bad, or names an unknown turn, sends nothing and leaves the turn open", async () => {
    const { app, next, answer, sent, verdict } = await turnChat(cluster);
    const turn = await next();
    expect(await answer(turn, { repyl: "Hi" })).toMatchObject(invalid("repyl"));
    expect(await answer(turn, { reply: " " })).toMatchObject(invalid("reply"));
    expect(await app.post(`/v1/turns/${turn.id}/answer`, '{"reply": ')).toMatchObject(invalid("body"));
    expect((await verdict()).code).toBe("reply_invalid");
    expect(await answer(turn, { reply: ["Fine", { type: "media", file_id: unusedId("file") }] })).toMatchObject(
      NOT_FOUND,
    );
    for (const id of [unusedId("turn"), "nonsense"])
      expect(await answer({ id }, { reply: "Hi" })).toMatchObject(NOT_FOUND);
    expect((await answer(turn, { reply: "Mended" })).status).toBe(200);
    expect(await sent()).toEqual(["Mended"]);
  });

  test("cannot name another app's file or message", async () => {
    const other = await cluster.liveChat();
    const file = { type: "media", file_id: (await uploaded(other.app, png())).id };
    const message = (await other.app.nextEvent("message.received")).data.message.id;
    const { next, answer } = await turnChat(cluster);
    const turn = await next();
    const bodies = [
      { reply: file },
      { reply: "Hi", fallback: file },
      { reply: { type: "reaction", message, emoji: "👍" } },
      { reply: "Hi", if_latest: message },
    ];
    for (const body of bodies) expect(await answer(turn, body)).toMatchObject(NOT_FOUND);
  });

  test("is not made by a notice from another job", async () => {
    const { app, person, conversation, say, next, answer } = await turnChat(cluster);
    await answer(await next());
    await say("cancel Tuesday");
    await app.outcome((await app.send(conversation, "Your parcel has shipped")).body.id);
    await person.next();
    await say("and Friday");
    const turn = await next();
    expect(turn.text).toBe("cancel Tuesday\nand Friday");
    expect(textsOf(turn.history)).toEqual(["Hello", "Your parcel has shipped"]);
  });

  test.each([
    [{}, 409],
    [{ if_latest: false }, 200],
  ])("with %j leaves a turn for a message that overtook a last-moment extension", async (options, status) => {
    const { owner, say, next, answer } = await turnChat(cluster);
    const turn = await next({ lease_seconds: 30 });
    // The extension notes the time before the lease ends, and gets its lock after the poller.
    await transact(cluster.runtime, async (tx) => {
      cluster.clock.advance({ seconds: 31 });
      await say("Make it five");
      await actAsHolder(tx, { app_id: owner.id, livemode: true }, turn.id, (lease) => extendLease(lease, 300));
    });
    expect((await answer(turn, { reply: "For four", ...options })).status).toBe(status);
    expect((await next()).text).toContain("Make it five");
  });

  test("waits with the next turn for a file that the person is sending", async () => {
    const { app, bot, person, next, claim, answer } = await turnChat(cluster);
    const first = await next();
    await cluster.fault({ bot: bot.username, method: "getFile", mode: "fail", retry_after: 60 });
    await person.act({ photo: true, caption: "this one" });
    await eventually(cluster.faultsLeft).toBe(0);
    expect(await answer(first, { reply: "Stale" })).toMatchObject(SUPERSEDED);
    expect(await claim()).toEqual([]);
    wait(61);
    await app.nextEvent("message.received", ({ data }) => data.message.content.caption);
    expect((await next()).text).toBe("Hello\n[image] this one");
  });
});

describe("a lease", () => {
  test("that runs out goes to another, who sees what was sent, and its first holder is refused", async () => {
    const { app, conversation, next, answer, extend, release, get, sent } = await turnChat(cluster);
    const first = await next({ lease_seconds: 30 });
    await app.outcome((await app.send(conversation, "One moment", { turn: first.id })).body.id);
    wait(20);
    await extend(first);
    wait(20);
    expect((await get(first)).status).toBe("open");
    wait(11);
    expect((await get(first)).status).toBe("expired");
    const second = await next();
    expect(second).toMatchObject({ text: "Hello", attempt: 2, sent: [{ text: "One moment" }] });
    for (const late of [answer(first, { reply: "Late" }), extend(first), release(first)])
      expect(await late).toMatchObject(TURN_ENDED);
    expect(await app.send(conversation, "Late", { turn: first.id })).toMatchObject(TURN_ENDED);
    await answer(second, { reply: "Done" });
    expect(await sent()).toEqual(["One moment", "Done"]);
  });

  test("is given back at no cost, or for a while", async () => {
    const { next, claim, release } = await turnChat(cluster);
    for (let count = 0; count < 6; count++)
      expect((await release(await next())).body).toMatchObject({ status: "released", attempt: 1 });
    await release(await next(), { delay_seconds: 60 });
    expect(await claim()).toEqual([]);
    wait(60);
    expect((await next()).text).toBe("Hello");
  });

  test.each([
    ["error", "Its holder reported: No model."],
    ["expiry", "Its lease ran out"],
  ])("fails on the fifth %s, and the messages join the next turn", async (last, why) => {
    const { say, next, claim, release, list, verdict } = await turnChat(cluster);
    for (const [index, ending] of ["error", "expiry", "error", "expiry", last].entries()) {
      const turn = await next();
      expect(turn.attempt).toBe(index + 1);
      if (ending === "error") await release(turn, { error: "No model" });
      else wait(121);
    }
    expect(await claim()).toEqual([]);
    expect(await list("status=failed")).toMatchObject([{ attempt: 5 }]);
    expect((await list()).map(({ status }) => status)).toEqual([
      "failed",
      "expired",
      "released",
      "expired",
      "released",
    ]);
    expect(await verdict()).toEqual({ code: "turn_failed", hint: expect.stringContaining(why) });
    await say("anyone?");
    expect(await next()).toMatchObject({ text: "Hello\nanyone?", attempt: 1 });
  });

  test("outlives every process and an emptied Redis", async () => {
    const { next, claim, answer, person } = await turnChat(cluster);
    const turn = await next();
    const resumes = [await pauseRole(cluster, "api"), await pauseRole(cluster, "gate")];
    await cluster.emptyRedis();
    for (const resume of resumes) await resume();
    expect(await claim()).toEqual([]);
    await answer(turn, { reply: "Still mine" });
    expect((await person.next()).text).toBe("Still mine");
  });
});

describe("a send with turn", () => {
  const ways = {
    "a send": ({ app, conversation }, more) => app.send(conversation, "Hi", more),
    "a start": ({ app, sender, contact }, more) =>
      app.post("/v1/messages", { sender: sender.id, to: { contact }, content: "Hi", ...more }),
    "a streamed text": ({ app, conversation }, more) =>
      app.post(`/v1/conversations/${conversation}/messages/stream?${new URLSearchParams(more)}`, "Hi"),
    async "a frame"({ app, conversation }, more) {
      const stream = await app.stream();
      stream.send({ type: "send", ref: 1, conversation, content: "Hi", ...more });
      const { message, error } = await stream.answer(1);
      return error ? { status: 409, body: { error } } : { status: 202, body: message };
    },
  };

  test.each(Object.keys(ways))("as %s belongs to it, can end it, and is refused once it is over", async (way) => {
    const chat = await turnChat(cluster);
    const send = (turn, more = {}) => ways[way](chat, { turn: turn.id, ...more });
    const first = await chat.next();
    expect((await send(first)).body.turn).toBe(first.id);
    await chat.person.next();
    await chat.say("more");
    expect(await send(first)).toMatchObject(SUPERSEDED);
    expect(await chat.claim()).toEqual([]);
    expect(await send(first, { ends_turn: true })).toMatchObject(SUPERSEDED);
    const second = await chat.next();
    const { body: answer } = await send(second, { ends_turn: true });
    expect(await chat.get(second)).toMatchObject({ status: "answered", answer: [{ id: answer.id }] });
    expect(await send(second)).toMatchObject(TURN_ENDED);
  });

  test("must name a turn of its own conversation", async () => {
    const { app, bot, conversation, next } = await turnChat(cluster);
    const turn = await next();
    const other = (await hear(app, cluster.person(bot.username), "Hi")).conversation.id;
    expect(await app.send(other, "Hi", { turn: turn.id })).toMatchObject({
      status: 404,
      body: { error: { param: "turn" } },
    });
    expect(await app.send(conversation, "Hi", { ends_turn: true })).toMatchObject(invalid("ends_turn"));
    expect(await app.send(conversation, "Hi", { if_latest: true })).toMatchObject(invalid("if_latest"));
  });

  test("falls back by itself, and as a reminder outlasts the person's next message", async () => {
    const { app, person, conversation, say, next, answer } = await turnChat(cluster, "lineChat");
    const turn = await next();
    await app.send(conversation, "Reminder", {
      turn: turn.id,
      send_at: new Date(cluster.clock.now() + 60_000).toISOString(),
    });
    await answer(turn, { reply: { type: "buttons", text: "When?", buttons: [{ id: "7", label: "At 7" }] } });
    expect((await person.next()).text).toContain("1. At 7");
    await say("later");
    wait(61);
    expect((await person.next()).text).toBe("Reminder");
  });
});

describe("staff", () => {
  test("end a turn by taking over, and a hand-back opens one for what they left unanswered", async () => {
    const { say, next, claim, answer, get, control, verdict } = await turnChat(cluster);
    const first = await next();
    await control("human");
    expect((await get(first)).status).toBe("taken_over");
    expect((await answer(first, { reply: "Late" })).body.error.channel_code).toBe("human_in_control");
    await say("a question");
    expect(await claim()).toEqual([]);
    expect((await verdict()).code).toBe("human_in_control");
    await control("agent");
    expect(await next()).toMatchObject({ reason: "handed_back", text: "Hello\na question" });
  });

  test.each(["human", "agent"])("answer with a reply, under %s control", async (who) => {
    const { app, person, conversation, say, next, claim, get, control } = await turnChat(cluster);
    const turn = await next();
    await control(who);
    await app.send(conversation, "Staff here", { author: "human", then_control: "agent" });
    await person.next();
    await eventually(async () => (await app.get(`/v1/conversations/${conversation}`)).body.control).toBe("agent");
    expect((await get(turn)).status).toBe("taken_over");
    expect(await claim()).toEqual([]);
    await say("thanks");
    expect(await next()).toMatchObject({ reason: "message", text: "thanks", sent: [] });
  });

  test("who take over before an answer has left hand its messages back too", async () => {
    const { bot, next, answer, control } = await turnChat(cluster);
    await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 600 });
    await answer(await next(), { reply: "Stuck" });
    await eventually(cluster.faultsLeft).toBe(0);
    await eventually(() => cluster.sql`select from lanes where kind = 'send' and owner is not null`).toHaveLength(0);
    await control("human");
    await control("agent");
    expect(await next()).toMatchObject({ reason: "handed_back", text: "Hello" });
  });

  test("are given a conversation by an answer with no reply", async () => {
    const { next, answer } = await turnChat(cluster);
    expect((await answer(await next(), { then_control: "human" })).body).toMatchObject({
      status: "answered",
      conversation: { control: "human" },
    });
  });
});

describe("history", () => {
  test("is what the person saw, in their order and in words", async () => {
    const { app, person, conversation, say, next, answer } = await turnChat(cluster);
    await answer(await next());
    const deliver = async (content, more = {}) => app.outcome((await app.send(conversation, content, more)).body.id);
    const reminder = deliver("Reminder", { send_at: new Date(cluster.clock.now() + 60_000).toISOString() });
    await deliver({ type: "media", kind: "image", file_id: (await uploaded(app, png())).id, caption: "Our menu" });
    await deliver({ type: "template", name: "none", language: "en" }, { fallback: "Instead" });
    await app.delete(`/v1/messages/${(await deliver("Oops")).id}`);
    wait(61);
    await reminder;
    await app.send(conversation, "Not yet", { send_at: new Date(cluster.clock.now() + 600_000).toISOString() });
    await person.next();
    await say("ok");
    const turn = await next();
    expect(textsOf(turn.history.map(({ text }) => ({ text })))).toEqual([
      "Hello",
      "[image] Our menu",
      "Instead",
      "Reminder",
    ]);
    await answer(turn);
    await say("more");
    expect((await next({ history: 2 })).history.map(({ text }) => text)).toEqual(["Reminder", "ok"]);
  });

  test("of a person spans the chats of their external_id", async () => {
    const { app, owner, bot, sender } = await cluster.liveApp();
    const other = await cluster.liveApp(owner);
    const { next, answer, release } = turnsOf(app);
    for (const [at, text] of [
      [{ bot, sender }, "on one bot"],
      [other, "on another"],
    ]) {
      const { link } = (await app.post("/v1/invites", { sender: at.sender.id, external_id: "guest" })).body;
      const person = cluster.person(at.bot.username);
      await person.say(`/start ${new URL(link).searchParams.get("start")}`);
      await hear(app, person, text);
    }
    await answer(await next());
    const own = await next();
    expect(own.history).toEqual([]);
    await release(own);
    expect((await next({ history_of: "person" })).history).toMatchObject([{ text: "on one bot" }]);
  });
});

test("erasing a person takes their turns, and leaves the list's cursors valid", async () => {
  const { app, contact, say, release, answer, list } = await turnChat(cluster);
  await say("Ada's private matter");
  const [turn] = (await app.post("/v1/turns/claim", { merge_window_ms: 0 }, { "idempotency-key": "kept" })).body.data;
  await release(turn, { error: "Ada's private matter" });
  await app.delete(`/v1/contacts/${contact}`);
  expect(await answer(turn, { reply: "Hi" })).toMatchObject(NOT_FOUND);
  expect(await list(`after=${turn.id}`)).toEqual([]);
  expect(await placesHolding(cluster, ["Ada's private matter"])).toEqual([]);
});

describe("the trace", () => {
  test("says that a turn is open, that it ended in silence, and that nobody is claiming", async () => {
    const { app, conversation, say, next, answer, verdict } = await turnChat(cluster);
    const turn = await next();
    expect(await verdict()).toEqual({ code: "agent_silent", hint: expect.stringContaining(`${turn.id} is open`) });
    await answer(turn);
    expect(await verdict()).toEqual({ code: "agent_silent", hint: expect.stringContaining("without a reply") });
    wait(120);
    await say("anyone?");
    await app.outcome((await app.send(conversation, "An unrelated notice")).body.id);
    expect(await verdict()).toEqual({ code: "nobody_listening", hint: expect.stringContaining("Nobody is claiming") });
    await app.outcome((await answer(await next(), { reply: "Here" })).body.answer[0].id);
    expect((await verdict()).code).toBe("answered");
  });

  test("forgets a refusal once the conversation is handed back, or the turn is answered", async () => {
    const { next, answer, control, verdict } = await turnChat(cluster);
    const first = await next();
    await control("human");
    expect((await answer(first, { reply: "Too late" })).status).toBe(403);
    await control("agent");
    const second = await next();
    expect((await answer(second, { reply: 5 })).status).toBe(400);
    await expect.poll(async () => (await verdict()).code).toBe("reply_invalid");
    wait(1);
    await answer(second);
    expect(await verdict()).toEqual({ code: "agent_silent", hint: expect.stringContaining("without a reply") });
  });

  test.each([
    ["a hand-off", () => ({ content: "I'll get a colleague.", then_control: "human" }), "human_in_control"],
    ["a system notice", () => ({ content: "We close at 6.", author: "system" }), "agent_silent"],
    ["a lone reaction", (message) => ({ content: { type: "reaction", message, emoji: "👍" } }), "agent_silent"],
  ])("does not take %s for an answer", async (_, make, code) => {
    const { app, conversation, verdict } = await turnChat(cluster);
    const { content, ...more } = make((await app.nextEvent("message.received")).data.message.id);
    await app.outcome((await app.send(conversation, content, more)).body.id);
    expect((await verdict()).code).toBe(code);
  });
});
