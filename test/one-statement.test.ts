import { lockConversation } from "@switchboard/core/conversations/conversations";
import { eraseContact } from "@switchboard/core/lifecycle/erase";
import { handOver } from "@switchboard/core/turns/hand-over";
import { noteInbound } from "@switchboard/core/turns/inbound";
import { lockStates, saveStates } from "@switchboard/core/turns/store";
import { becomeTaker } from "@switchboard/core/turns/takers";
import { transact } from "@switchboard/shared/runtime/transaction";
import { beforeAll, describe, expect, test } from "vitest";
import { pushMessages, WHATSAPP_ON, written } from "./channels/whatsapp-helpers.ts";
import { useCluster } from "./support/cluster.ts";
import { subscribeForTest } from "./support/deliveries.ts";
import { echo, subscribe } from "./support/receiver.ts";
import { eventually, NOT_FOUND } from "./support/spec.ts";
import { SUPERSEDED, turnChat, turnsOf } from "./support/turns.ts";

const cluster = useCluster({ ...WHATSAPP_ON, roles: ["api"] });
const DELIVERED = { status: "delivered" };
const WORKERS = ["poller", "gate", "dispatcher"];
const made = Object.fromEntries(WORKERS.map((role) => [role, []]));

beforeAll(async () => {
  for (const role of WORKERS) {
    const { runtime } = await cluster.start(role);
    const open = new Set();
    runtime.sql.options.debug = (connection, text) => {
      if (text === "begin") open.add(connection);
      made[role].push({ text, inTransaction: open.has(connection) });
      if (text === "commit" || text === "rollback") open.delete(connection);
    };
  }
});

/** The statements of a role that name this function, each as its list of functions. None may be in a transaction. */
function callsWith(role, name) {
  const statements = made[role].filter(({ text }) => text.includes(` ${name}(`));
  expect(statements.filter(({ inTransaction }) => inTransaction)).toEqual([]);
  return statements.map(({ text }) => text.match(/\w+(?=\()/g).join(" "));
}

async function watch(work) {
  const idle = () => eventually(() => cluster.sql`select from lanes`).toHaveLength(0);
  await idle();
  for (const role of WORKERS) made[role].length = 0;
  await work();
  await idle();
}

/** A chat whose "Hello" is answered, with a webhook that holds turns and merges messages. */
async function heldChat() {
  const chat = await turnChat(cluster);
  await chat.answer(await chat.next());
  const hook = await subscribeForTest(chat.app, () => 202, { ack_timeout_seconds: 600, merge_window_ms: 60_000 });
  const waitsForBurst = () =>
    eventually(
      () => cluster.sql`select from lanes where target = ${hook.endpoint.id} and rests_until is not null`,
    ).toHaveLength(1);
  return { ...chat, hook, waitsForBurst };
}

describe("a worker opens no transaction, and writes with one statement", () => {
  test("for an echo", async () => {
    const { app, bot } = await cluster.liveApp();
    await subscribe(app, echo);
    const person = cluster.person(bot.username);
    await watch(async () => {
      await person.say("Hello");
      expect((await person.next()).text).toBe("Hello");
    });
    expect(callsWith("poller", "find_chats")).toEqual(["read_hearing find_chats read_takers read_app_settings"]);
    expect(callsWith("poller", "move_cursors")).toEqual([
      "move_cursors lock_chats hold_non_takers insert_contacts insert_conversations insert_messages publish",
    ]);
    expect(callsWith("gate", "read_destinations")).toEqual(["find_taken read_destinations"]);
    expect(callsWith("gate", "enqueue")).toEqual(["hold_destinations insert_messages enqueue find_changed"]);
    expect(callsWith("gate", "move_lanes")).toEqual(["move_lanes store_progress publish"]);
    expect(new Set(callsWith("dispatcher", "move_lanes"))).toEqual(new Set(["move_lanes record_deliveries"]));
  });

  test.each([
    ["WhatsApp", () => cluster.numberChat()],
    ["iMessage", () => cluster.lineChat()],
    ["Slack", () => cluster.teamChat("slack")],
    ["Discord", () => cluster.teamChat("discord")],
  ])("to take in a message on %s", async (_, open) => {
    const chat = await open();

    await chat.app.patch("/v1/app", { settings: { auto_read: true, opt_out_words: ["stop"] } });
    await watch(async () => {
      await chat.person.say("2");
      await chat.app.nextEvent("message.received", ({ data }) => data.message.content.text === "2");
    });
    expect(callsWith("poller", "insert_messages")).toEqual([expect.stringMatching(/^move_cursors .* publish$/)]);
  });

  test("to record a send on a channel that gives receipts", async () => {
    const { app, number, conversation } = await cluster.numberChat();
    await cluster.simulate("PATCH", `/numbers/${number.id}`, { auto_statuses: false });
    await watch(async () => app.outcome((await app.send(conversation, "Hi")).body.id));
    expect(callsWith("gate", "move_lanes")).toEqual(["move_lanes store_receipts store_progress publish"]);
  });

  test("for a send to an address, with an idempotency key", async () => {
    const { app, sender, person } = await cluster.liveChat();
    const send = (content) =>
      app.post(
        "/v1/messages",
        { sender: sender.id, to: { address: String(person.id) }, content },
        { "idempotency-key": content },
      );
    await send("The gate learns the sender's channel");
    await watch(() => send("Hi"));
    expect(callsWith("gate", "read_destinations")).toEqual(["has_any_record find_taken read_destinations"]);
    expect(callsWith("gate", "enqueue")).toEqual([
      "hold_destinations insert_records insert_messages enqueue find_changed",
    ]);
  });

  test("for a turn's message and its answer", async () => {
    const { say, next, answer } = await turnChat(cluster);
    await answer(await next());
    await watch(async () => {
      await say("A table for 4");
      expect((await answer(await next(), { reply: "Booked" })).status).toBe(200);
    });
    expect(callsWith("poller", "save_states")).toHaveLength(1);
    expect(callsWith("gate", "save_states")).toHaveLength(1);
    expect(callsWith("gate", "read_destinations")).toEqual(["find_taken read_destinations read_turn_states"]);
    expect([...callsWith("poller", "read_states"), ...callsWith("gate", "read_states")]).toEqual([]);
    // The one that is left comes just before the channel is called.
    expect(callsWith("gate", "read_freshness")).toHaveLength(1);
  });

  test("for a burst that a webhook holds and answers later", async () => {
    const { app, say, answer, hook } = await heldChat();
    await watch(async () => {
      await say("A table for 4", "At eight");
      cluster.clock.advance({ seconds: 61 });
      const { turn, burst } = (await hook.next()).event.data;
      expect(burst).toHaveLength(2);
      await hook.attempted(1, 1);
      expect((await answer({ id: turn }, { reply: "Booked" })).status).toBe(200);
    });
    expect((await app.get("/v1/webhook_deliveries")).body.data).toMatchObject([DELIVERED, DELIVERED]);
    expect(new Set(callsWith("dispatcher", "record_deliveries"))).toEqual(new Set(["move_lanes record_deliveries"]));
    expect(callsWith("dispatcher", "fix_bursts")).toEqual(["move_lanes fix_bursts"]);
    expect(callsWith("dispatcher", "read_unanswered")).toEqual(["read_unanswered"]);
    expect(callsWith("dispatcher", "save_states")).toEqual(["hold_states save_states attach_turns"]);
    expect(callsWith("gate", "hurry_lanes")).toEqual([
      "hold_destinations hold_states insert_messages enqueue find_changed save_states hurry_lanes",
    ]);
  });
});

describe("people who write at once share their statements", () => {
  const PEOPLE = 40;
  const crowd = (text) =>
    Array.from({ length: PEOPLE }, (_, nth) =>
      written(text, { from: `${15551000000 + nth}`, from_user_id: `US.${nth}` }),
    );
  const countOf = (role, pattern) => made[role].filter(({ text }) => pattern.test(text)).length;
  const logged = async (app) => (await app.get("/v1/events?type=message.received&limit=100")).body.data;

  test("on WhatsApp, where a person has several addresses", async () => {
    const live = await cluster.numberApp();
    await watch(async () => {
      for (const [index, text] of ["As strangers", "As contacts"].entries()) {
        await pushMessages(live, ...crowd(text));
        await eventually(() => logged(live.app)).toHaveLength((index + 1) * PEOPLE);
      }
    });
    expect(callsWith("poller", "find_renamed")).toHaveLength(2);
    expect(countOf("poller", /contact_addresses/)).toBe(0);
  });

  test("when their turns are pushed, and of two endpoints only one gets each turn", async () => {
    const live = await cluster.numberApp();
    const turns = [];
    const noteTurn = ({ conversation, data }) => void (data.turn && turns.push([data.turn, conversation.id]));
    for (const _ of [1, 2])
      await subscribe(live.app, noteTurn, { ack_timeout_seconds: 30, events: ["message.received"] });
    await turnsOf(live.app).claim();
    await watch(async () => {
      await pushMessages(live, ...crowd("Hello"));
      await eventually(() => turns).toHaveLength(PEOPLE);
    });
    const stored = await cluster.sql`select id, conversation_id from turns where app_id = ${live.owner.id}`.values();
    expect(turns.sort()).toEqual([...stored].sort());
    expect(new Set(turns.map(([, conversation]) => conversation)).size).toBe(PEOPLE);
    expect(countOf("dispatcher", /read_unanswered/)).toBeLessThan(PEOPLE);
  });
});

describe("what changes between a worker's read and its write is not missed", () => {
  /** Makes a change, and commits it only once `work` has read what was there before and waits for the change's locks. */
  async function overtaking(change, work) {
    const { working } = await transact(cluster.runtime, async (tx) => {
      await change(tx);
      await tx.sql`select`;
      const working = work();
      const blocked = () =>
        tx.sql`select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`;
      await expect.poll(blocked, { interval: 5 }).not.toHaveLength(0);
      return { working };
    });
    return working;
  }

  const erasing = (id) => async (tx) => eraseContact(tx, (await tx.sql`select * from contacts where id = ${id}`)[0]);

  test("a person who is erased as they write begins a new conversation", async () => {
    const { app, person, contact, conversation } = await cluster.liveChat();
    await overtaking(erasing(contact), () => person.say("Again"));
    const event = await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Again");
    expect(event.conversation.id).not.toBe(conversation);
    expect((await app.get(`/v1/conversations/${event.conversation.id}/messages`)).body.data).toHaveLength(1);
  });

  test("a send to a person who is being erased is refused, and is not stored", async () => {
    const { app, contact, conversation } = await cluster.liveChat();
    expect(await overtaking(erasing(contact), () => app.send(conversation, "Not for the erased"))).toMatchObject(
      NOT_FOUND,
    );
    expect(await cluster.sql`select from messages where content ->> 'text' = 'Not for the erased'`).toHaveLength(0);
  });

  test("a message does not undo a change to its conversation", async () => {
    const { app, person, conversation } = await cluster.liveChat();
    await overtaking(
      ({ sql }) => sql`update conversations set thread = 'another address' where id = ${conversation}`,
      () => person.say("Again"),
    );
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Again");
    expect(await cluster.sql`select thread from conversations where id = ${conversation}`).toEqual([
      { thread: "another address" },
    ]);
  });

  test("a message that comes as its app begins to take turns waits for one", async () => {
    const { app, owner, person, conversation } = await cluster.liveChat();
    await overtaking(
      (tx) => becomeTaker(tx, { app_id: owner.id, livemode: true }),
      () => person.say("Again"),
    );
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Again");
    expect(
      await cluster.sql`select from turn_states where conversation_id = ${conversation} and waiting_since is not null`,
    ).toHaveLength(1);
  });

  test("a message that is unsent as its turn is being pushed gets none", async () => {
    const { say, hook, conversation, list, waitsForBurst } = await heldChat();
    await say("Wrong chat");
    await waitsForBurst();
    const unsend = async (tx) => {
      const [message] = await tx.sql`
        update messages set status = 'unsent' where conversation_id = ${conversation} and content ->> 'text' = 'Wrong chat' returning *`;
      await noteInbound(tx, await lockStates(tx, [{ ...message, id: conversation }]), [], [message]);
    };
    await overtaking(unsend, () => cluster.clock.advance({ seconds: 61 }));
    expect((await hook.next()).event.data.turn).toBeUndefined();
    expect(await list()).toHaveLength(1);
  });

  test("staff who take over as a turn is being pushed prevent it", async () => {
    const { say, hook, conversation, list, waitsForBurst } = await heldChat();
    await say("Is anyone there?");
    await waitsForBurst();
    const takeOver = async (tx) => handOver(tx, await lockConversation(tx, conversation), "human");
    await overtaking(takeOver, () => cluster.clock.advance({ seconds: 61 }));
    expect((await hook.next()).event.data.turn).toBeUndefined();
    expect(await list()).toHaveLength(1);
  });

  test("an answer that a person's message overtakes is refused", async () => {
    const { next, answer, sent, conversation } = await turnChat(cluster);
    const turn = await next();
    const [scope] = await cluster.sql`select app_id, livemode from conversations where id = ${conversation}`;
    const personWrites = async (tx) => {
      const states = [...(await lockStates(tx, [{ ...scope, id: conversation }])).values()];
      for (const state of states) state.personWrote();
      saveStates(tx, states);
    };
    expect(await overtaking(personWrites, () => answer(turn, { reply: "Stale" }))).toMatchObject(SUPERSEDED);
    expect(await sent()).toEqual([]);
  });
});
