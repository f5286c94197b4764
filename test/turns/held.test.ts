import { endOldWork } from "@switchboard/core/lifecycle/restore";
import { takeCensus } from "@switchboard/core/reports/census";
import { createTurnOpener } from "@switchboard/core/turns/push";
import { becomeTaker } from "@switchboard/core/turns/takers";
import { recordOutcomes } from "@switchboard/core/webhooks/attempts";
import { transact } from "@switchboard/shared/runtime/transaction";
import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { acceptedTexts, hear, subscribeForTest } from "../support/deliveries.ts";
import { png, uploaded } from "../support/files.ts";
import { aTime, eventually, extraRole, pauseRole, unusedId } from "../support/spec.ts";
import { turnChat, turnsOf } from "../support/turns.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" }, timing: { commandDeadlineMs: 1000 } });
const SLOW = { ack_timeout_seconds: 600 };
const MERGING = { merge_window_ms: 60_000 };
const burstOf = ({ event }) => event.data.burst.map(({ content }) => content.text ?? content.caption);
const idOf = ({ headers }) => headers["service-delivery"];
const wait = (seconds) => cluster.clock.advance({ seconds });

async function agent(settings, answer = () => 202, kind = "liveChat") {
  const chat = await cluster[kind]();
  const hook = await subscribeForTest(chat.app, answer, settings);
  const act = (verb) => (id, body) => chat.app.post(`/v1/webhook_deliveries/${id}/${verb}`, body ?? {});
  const say = async (...texts) => {
    for (const text of texts) await hear(chat.app, chat.person, text);
  };
  return {
    ...chat,
    hook,
    say,
    ack: act("ack"),
    skip: act("skip"),
    retry: act("retry"),
    sent: () => acceptedTexts(chat.app, chat.conversation),
    statuses: async () => (await hook.deliveries()).map(({ status }) => status),
    /** A held turn of the messages "a" and "b". */
    async heldBurst() {
      await say("a", "b");
      wait(61);
      await hook.attempted(1, 1);
      return idOf(await hook.next());
    },
  };
}

describe("a held turn whose message the person changes", () => {
  /** On WhatsApp, with a turn for these texts in hand. */
  async function holding(...texts) {
    const chat = await agent({ ...SLOW, ...MERGING }, undefined, "numberChat");
    const written = [];
    for (const text of texts) written.push((await chat.person.say(text)).id);
    await chat.app.nextEvent("message.received", ({ data }) => data.message.content.text === texts.at(-1));
    wait(61);
    const request = await chat.hook.next();
    const turnOf = async ({ event }) => (await chat.app.get(`/v1/turns/${event.data.turn}`)).body;
    async function change(action) {
      await chat.person.act(action);
      await eventually(() => turnOf(request)).toMatchObject({ status: "superseded" });
    }
    const answer = ({ event }, reply) => chat.app.post(`/v1/turns/${event.data.turn}/answer`, { reply });
    const ended = () => eventually(async () => (await chat.statuses()).includes("pending")).toBe(false);
    return { ...chat, written, request, turnOf, change, answer, ended };
  }

  test("is answered only for the edited text", async () => {
    const { hook, written, request, turnOf, change, answer, sent, ended } = await holding("A table", "for 4");
    await change({ edit: written[1], text: "for 6" });
    expect((await answer(request, "Booked for 4")).status).toBe(409);
    const again = await hook.next();
    expect(burstOf(again)).toEqual(["A table", "for 6"]);
    expect(await turnOf(again)).toMatchObject({ status: "open", text: "A table\nfor 6" });
    await answer(again, "Booked for 6");
    await ended();
    expect(await sent()).toEqual(["Booked for 6"]);
  });

  test("is answered anew if its answer was still queued", async () => {
    const { app, conversation, number, person, hook, written, request, turnOf, answer } = await holding("For 4");
    await cluster.fault({ number: number.id, method: "messages", mode: "delay", seconds: 15 });
    await app.send(conversation, "One moment");
    const [stale] = (await answer(request, "Booked for 4")).body.answer;
    await person.act({ edit: written[0], text: "For 6" });
    expect((await app.outcome(stale.id)).error.channel_code).toBe("superseded");
    await cluster.clearFaults();
    const again = await hook.next();
    expect((await turnOf(again)).text).toBe("For 6");
    await answer(again, "Booked for 6");
    expect(await person.nextTexts(2)).toEqual(["One moment", "Booked for 6"]);
  });

  test("comes again with what was not unsent", async () => {
    const { hook, written, request, turnOf, change, answer } = await holding("A table", "Oops");
    await change({ unsend: written[1] });
    await answer(request, "What do you mean?");
    expect(await turnOf(await hook.next())).toMatchObject({ status: "open", text: "A table" });
  });

  test.each([
    ["all of it is unsent", (id) => ({ unsend: id }), { if_latest: true }, []],
    ["its ack did not ask for `if_latest`", (id) => ({ edit: id, text: "Hello" }), {}, ["Hi"]],
  ])("is not posted again if %s", async (_, action, options, answers) => {
    const { hook, written, request, change, ack, sent, ended } = await holding("Helo");
    await change(action(written[0]));
    await ack(idOf(request), { reply: "Hi", ...options });
    await ended();
    expect((await hook.deliveries()).flatMap(({ attempts }) => attempts)).toHaveLength(1);
    expect(await sent()).toEqual(answers);
  });
});

test("a claimed turn's queued answer is dropped by an edit too", async () => {
  const { app, conversation, number, person } = await cluster.numberChat();
  const turns = turnsOf(app);
  const turn = await turns.next();
  await cluster.fault({ number: number.id, method: "messages", mode: "delay", seconds: 15 });
  await app.send(conversation, "One moment");
  const [stale] = (await turns.answer(turn, { reply: "Hello to you" })).body.answer;
  await person.act({ edit: (await person.chat()).data[0].id, text: "Goodbye" });
  expect((await app.outcome(stale.id)).error.channel_code).toBe("superseded");
  await cluster.clearFaults();
  expect((await turns.next()).text).toBe("Goodbye");
});

test("two endpoints' first deliveries in one batch leave both messages for the hand-back", async () => {
  const { app, owner, person, conversation, control } = await turnChat(cluster);
  const scope = { app_id: owner.id, livemode: true };
  await transact(cluster.runtime, (tx) => becomeTaker(tx, scope));
  await control("human");
  const events = [await hear(app, person, "a"), await hear(app, person, "b")];
  const openTurn = createTurnOpener(cluster.runtime);
  function open(event, nth) {
    const ids = { id: `dlv_${nth}`, endpoint_id: `we_${nth}`, event_id: event.id, conversation_id: conversation };
    return openTurn({ leaseSeconds: 30, delivery: { ...scope, ...ids, body: JSON.stringify(event) } });
  }
  await Promise.all(events.map(open));
  await control("agent");
  expect((await open(events[1], 0)).turn.messages).toEqual(events.map(({ data }) => data.message.id));
});

describe("a held turn", () => {
  test("is acknowledged while another app's turn is locked", async () => {
    const [stuck, free] = [await agent(SLOW), await agent(SLOW)];
    const ids = [];
    for (const { say, hook } of [stuck, free]) {
      await say("a");
      ids.push(idOf(await hook.next()));
      await hook.attempted(1);
    }
    const { waiting } = await transact(cluster.runtime, async ({ sql }) => {
      await sql`select from turn_states where conversation_id = ${stuck.conversation} for no key update`;
      const waiting = stuck.ack(ids[0], { reply: "Late" });
      const blocked = () =>
        sql`select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`;
      await expect.poll(blocked, { interval: 5 }).not.toHaveLength(0);
      expect((await free.ack(ids[1], { reply: "At once" })).status).toBe(200);
      expect(await blocked()).not.toHaveLength(0);
      return { waiting };
    });
    expect((await waiting).status).toBe(200);
  });

  test("keeps an ack's reply when a dispatcher that read it before the ack notes that it is still held", async () => {
    const { person, say, hook, ack } = await agent(SLOW);
    await say("a");
    const id = idOf(await hook.next());
    await hook.attempted(1);
    const resumeDispatcher = await pauseRole(cluster, "dispatcher");
    const resumeGate = await pauseRole(cluster, "gate");
    expect((await ack(id, { reply: "Kept" })).body).toMatchObject({ status: "pending", acked_at: aTime });
    const held_until = new Date(cluster.clock.now() + 600_000).toISOString();
    await transact(cluster.runtime, (tx) => recordOutcomes(tx, [{ change: { id, status: "pending", held_until } }]));
    expect(
      await cluster.sql`select from webhook_deliveries where id = ${id} and waiting_reply is not null`,
    ).toHaveLength(1);
    await resumeGate();
    await resumeDispatcher();
    expect((await person.next()).text).toBe("Kept");
    expect((await hook.ended()).status).toBe("delivered");
  });

  test("keeps a reply whose lease ran out while the gate was slow", async () => {
    const { person, say, hook } = await agent(SLOW, () => ({ reply: "Late, but whole" }));
    await pauseRole(cluster, "dispatcher");
    await extraRole(cluster, "dispatcher", {}, { commandDeadlineMs: 60_000 });
    const resumeGate = await pauseRole(cluster, "gate");
    const { redis, redisKey } = cluster.runtime;
    await redis.del(redisKey("commands"));
    await say("a");
    await eventually(() => redis.xlen(redisKey("commands"))).toBe(1);
    wait(601);
    await resumeGate();
    expect((await hook.ended()).error).toBeUndefined();
    expect((await person.next()).text).toBe("Late, but whole");
    expect(hook.texts()).toEqual(["a"]);
  });

  test.each(["liveChat", "lineChat", "numberChat"])(
    "ends with its ack; when that is stale, the next turn has all the messages (%s)",
    async (kind) => {
      const { hook, say, ack, person, heldBurst, statuses } = await agent({ ...SLOW, ...MERGING }, undefined, kind);
      const first = await heldBurst();
      await say("c", "d");
      wait(61);
      const stale = await ack(first, { reply: "Stale", if_latest: true });
      expect(stale.body).toMatchObject({ status: "delivered", error: { channel_code: "superseded" } });
      const second = await hook.next();
      expect(hook.all.map(burstOf)).toEqual([
        ["a", "b"],
        ["a", "b", "c", "d"],
      ]);
      await ack(idOf(second), { reply: ["One", "Two"], if_latest: true });
      expect(await person.nextTexts(2)).toEqual(["One", "Two"]);
      expect(await statuses()).toEqual(Array(4).fill("delivered"));
    },
  );

  test("has no owner, is no backlog, survives an emptied Redis, and comes again unchanged before newer messages", async () => {
    const { app, hook, say, ack, sent, heldBurst } = await agent({ ...SLOW, ...MERGING });
    const id = await heldBurst();
    await say("c");
    expect((await hook.deliveries())[1].held_until).toBeDefined();
    expect(await cluster.sql`select owner from lanes where target = ${hook.endpoint.id}`).toEqual([{ owner: null }]);
    expect((await takeCensus(cluster.runtime)).backlog.filter(({ kind }) => kind === "webhook")).toEqual([]);
    await cluster.emptyRedis();
    // Enabling wakes the endpoint's lanes, which must not cut a turn short.
    await app.patch(hook.path, { status: "enabled" });
    await eventually(
      () => cluster.sql`select from lanes where target = ${hook.endpoint.id} and due_at = rests_until`,
    ).toHaveLength(1);
    expect(hook.all).toHaveLength(1);

    wait(601);
    expect(idOf(await hook.next())).toBe(id);
    const answers = await Promise.all([ack(id, { reply: "Once" }), ack(id, { reply: "Once" })]);
    expect(answers.map(({ body }) => body.duplicate).sort()).toEqual([true, undefined]);
    expect(await ack(id, { reply: "Late" })).toMatchObject({ status: 200, body: { duplicate: true } });
    await hook.next();
    expect(hook.all.map(burstOf)).toEqual([["a", "b"], ["a", "b"], ["c"]]);
    expect(await sent()).toEqual(["Once"]);
  });

  test.each([202, 500])("may be acknowledged before its attempt ends with %i", async (status) => {
    const { hook, say, ack, sent } = await agent(SLOW, async (event, _, request) => {
      await ack(idOf(request), { reply: event.data.message.content.text });
      return status;
    });
    await say("a", "b");
    expect(await hook.attempted(1, 1)).toMatchObject({ status: "delivered", attempts: [{ status_code: status }] });
    expect(await sent()).toEqual(["a", "b"]);
    expect(hook.all.map(({ event }) => event.data.burst)).toEqual([undefined, undefined]);
  });

  test("stays held through acks that are invalid, another app's, or of the delivery behind it", async () => {
    const { owner, hook, say, ack } = await agent(SLOW);
    await say("a", "b");
    const { id } = await hook.attempted(1);
    const [, behind] = await hook.deliveries();
    expect((await ack(id, { repyl: "Hi" })).body.error.param).toBe("repyl");
    expect((await ack(behind.id)).body.error.channel_code).toBe("no_open_turn");
    for (const other of [owner.test, await cluster.sandboxApp()]) {
      expect((await other.post(`/v1/webhook_deliveries/${id}/ack`, {})).status).toBe(404);
    }
    expect(hook.texts()).toEqual(["a"]);
    expect((await ack(id)).body.status).toBe("delivered");
    await hook.attempted(1, 1);
  });

  test("sends no reply that names another app's file or message", async () => {
    const other = await cluster.liveChat();
    const file = { type: "media", file_id: (await uploaded(other.app, png())).id };
    const message = (await other.app.nextEvent("message.received")).data.message.id;
    const { hook, say, ack, sent } = await agent(SLOW);
    for (const body of [
      { reply: file },
      { reply: { type: "template", name: "a", language: "en" }, fallback: file },
      { reply: { type: "reaction", message, emoji: "👍" } },
      { reply: "Hi", if_latest: message },
    ]) {
      await say(JSON.stringify(body));
      expect((await ack(idOf(await hook.next()), body)).body.error.type).toBe("not_found");
    }
    expect(await sent()).toEqual([]);
  });

  test("keeps a reply that no gate takes, and can be acknowledged while its endpoint is disabled", async () => {
    const { app, hook, say, ack, person } = await agent(SLOW);
    await say("a");
    const { id } = await hook.attempted(1);
    await app.patch(hook.path, { status: "disabled" });
    const resume = await pauseRole(cluster, "gate");
    expect((await ack(id, { reply: "Kept" })).body).toMatchObject({ status: "pending", acked_at: expect.any(String) });
    await resume();
    await eventually(async () => {
      wait(2);
      return (await hook.deliveries())[0].status;
    }).toBe("delivered");
    expect(await person.nextTexts(1)).toEqual(["Kept"]);
    expect(hook.all).toHaveLength(1);
  });

  test.each([0, null])("is off with %s: a 202 delivers, and an ack names the setting", async (off) => {
    const { app, hook, say, ack } = await agent({ ...SLOW, ...MERGING });
    expect((await app.patch(hook.path, { description: "Kept" })).body).toMatchObject({ ...SLOW, ...MERGING });
    expect((await app.patch(hook.path, { ack_timeout_seconds: 601 })).body.error.param).toBe("ack_timeout_seconds");
    await app.patch(hook.path, { ack_timeout_seconds: off, merge_window_ms: off });
    await say("a");
    const { id, status } = await hook.ended();
    expect(status).toBe("delivered");
    expect((await ack(id, { reply: "Hi" })).body.error.message).toContain("ack_timeout_seconds");
  });
});

describe("a delivery's turn", () => {
  const turnOf = ({ event }) => ({ id: event.data.turn });

  test("is the one that a claim would get, and its answer ends the delivery", async () => {
    const { app, hook, say, ack, person } = await agent(SLOW);
    const { get, claim, answer } = turnsOf(app);
    await say("a");
    const posted = await hook.next();
    expect(await get(turnOf(posted))).toMatchObject({ status: "open", text: "a", history: [{ text: "Hello" }] });
    expect(await claim()).toEqual([]);
    await answer(turnOf(posted), { reply: "By the turn" });
    expect(await hook.ended()).toMatchObject({ status: "delivered", turn: posted.event.data.turn, acked_at: aTime });
    expect((await ack(idOf(posted), { reply: "Twice" })).body.duplicate).toBe(true);
    expect((await person.next()).text).toBe("By the turn");
  });

  test("is held for as long as it is extended, and delivered again when it is released", async () => {
    const { app, hook, say } = await agent(SLOW);
    const { extend, release, get } = turnsOf(app);
    await say("a");
    const first = turnOf(await hook.next());
    await hook.attempted(1);
    wait(500);
    const { expires_at } = (await extend(first)).body;
    wait(101);
    await eventually(async () => (await hook.deliveries())[0].held_until).toBe(expires_at);
    await release(first, { error: "No model" });
    expect(await get(turnOf(await hook.next()))).toMatchObject({ text: "a", attempt: 2 });
  });

  test("is not pushed while a claim holds it, and a reply after the claim's is a duplicate", async () => {
    const { app, hook, say, ack, sent } = await agent({ ...SLOW, ...MERGING });
    const { next, answer } = turnsOf(app);
    await say("a");
    const claimed = await next();
    wait(61);
    await answer(claimed, { reply: "By the claim" });
    const posted = await hook.next();
    expect(posted.event.data.turn).toBeUndefined();
    expect((await ack(idOf(posted), { reply: "Twice" })).body.duplicate).toBe(true);
    expect(await sent()).toEqual(["By the claim"]);
  });

  test("comes after a hand-back, for what staff left unanswered", async () => {
    const { app, conversation, hook, say, ack, person } = await agent(SLOW, ({ data }) => (data.turn ? 202 : 200));
    await app.patch(`/v1/conversations/${conversation}`, { control: "human" });
    await say("a", "b");
    await hook.ended(1);
    await app.patch(`/v1/conversations/${conversation}`, { control: "agent" });
    const [, , again] = await hook.until((all) => all.length === 3);
    expect(await turnsOf(app).get(turnOf(again))).toMatchObject({ reason: "handed_back", text: "a\nb" });
    await ack(idOf(again), { reply: "Back" });
    expect((await person.next()).text).toBe("Back");
  });

  test("fails with a refused reply, and a skipped message stays out of the next burst", async () => {
    const { app, hook, say, ack, skip, heldBurst } = await agent({ ...SLOW, ...MERGING });
    await skip(await heldBurst());
    await say("c");
    wait(61);
    const posted = await hook.next();
    expect(burstOf(posted)).toEqual(["c"]);
    await ack(idOf(posted), { reply: { type: "media", file_id: unusedId("file") } });
    expect(await turnsOf(app).get(turnOf(posted))).toMatchObject({ status: "failed", error: "No such file." });
  });

  test("takes nothing from the time when the endpoint held no turns", async () => {
    const { app, hook, say } = await agent(SLOW, () => 200);
    for (const [index, ack_timeout_seconds] of [600, 0, 600].entries()) {
      await app.patch(hook.path, { ack_timeout_seconds });
      await say(String(index));
      await hook.ended(index);
    }
    expect((await turnsOf(app).list()).map(({ text }) => text)).toEqual(["2", "0"]);
  });
});

describe("a burst", () => {
  test("is not broken by other events, and closes after five windows", async () => {
    const events = ["message.received", "message.sent"];
    const { app, conversation, hook, say } = await agent({ ...MERGING, events }, () => 200);
    await say("0");
    await app.outcome((await app.send(conversation, "Between")).body.id);
    for (const text of "12345") {
      wait(55);
      await say(text);
    }
    expect(hook.all).toEqual([]);
    wait(26);
    expect((await hook.next()).event.type).toBe("message.sent");
    const turn = await hook.next();
    expect(burstOf(turn)).toEqual([..."012345"]);
    expect(turn.event.data.message).toEqual(turn.event.data.burst.at(-1));
  });

  test("holds a whole album", async () => {
    const { app, person, hook } = await agent(MERGING, () => 200);
    for (const caption of "xyz") await person.act({ photo: true, caption, album: "trip" });
    await app.nextEvent("message.received", ({ data }) => data.message.content.caption === "z");
    wait(61);
    expect(burstOf(await hook.next())).toEqual([..."xyz"]);
  });

  test("has at most 50 messages", async () => {
    const { person, hook, say } = await agent(MERGING, () => 200);
    for (let count = 0; count < 51; count++) await person.say(String(count));
    await say("last");
    wait(61);
    expect(burstOf(await hook.next())).toHaveLength(50);
    expect(burstOf(await hook.next())).toEqual(["50", "last"]);
  });

  test("is skipped, retried and replayed whole through any of its messages, and answered once", async () => {
    const { app, hook, ack, skip, retry, sent, statuses, heldBurst } = await agent({ ...SLOW, ...MERGING });
    const id = await heldBurst();
    const [merged] = await hook.deliveries();
    const marked = async () => (await app.get(`/v1/events/${merged.event}`)).body.webhook_status;
    expect(merged).toMatchObject({ status: "pending", merged_into: id, attempts: [] });
    await skip(merged.id);
    expect([await statuses(), await marked()]).toEqual([["failed", "failed"], "failed"]);
    expect((await ack(id, { reply: "Skipped" })).body.error.channel_code).toBe("turn_ended");
    await retry(merged.id);
    expect([await statuses(), await marked()]).toEqual([["pending", "pending"], undefined]);
    await ack(idOf(await hook.next()), { reply: "Once" });
    await app.post(`/v1/events/${merged.event}/replay`, {});
    expect((await ack(idOf(await hook.next()), { reply: "Twice" })).body.duplicate).toBe(true);
    expect(hook.all.map(burstOf)).toEqual(Array(3).fill(["a", "b"]));
    expect(await sent()).toEqual(["Once"]);
  });

  test("is answered once when a message is replayed before it is merged", async () => {
    const { app, hook, say, sent, statuses } = await agent(MERGING, () => ({ reply: "Once" }));
    await say("a", "b");
    const [first] = await hook.deliveries();
    const replay = await app.post(`/v1/events/${first.event}/replay`, {});
    expect(replay.body.data.map(({ id }) => id)).toEqual([first.id]);
    wait(61);
    await eventually(statuses).toEqual(["delivered", "delivered"]);
    expect(await sent()).toEqual(["Once"]);
  });

  test.each([
    ["its endpoint is deleted", ({ app, hook }) => app.delete(hook.path)],
    ["its contact is erased", ({ app, contact }) => app.delete(`/v1/contacts/${contact}`)],
    ["its three days are over", () => cluster.clock.advance({ days: 3 })],
    ["the database is restored", () => transact(cluster.runtime, endOldWork)],
  ])("fails whole when %s", async (_, end) => {
    const chat = await agent({ ...SLOW, ...MERGING });
    const id = await chat.heldBurst();
    await end(chat);
    await eventually(chat.statuses).toEqual(["failed", "failed"]);
    expect((await chat.ack(id, { reply: "Late" })).body.error.channel_code).toBe("turn_ended");
  });
});
