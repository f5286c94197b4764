import fc from "fast-check";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { eventually } from "../support/spec.ts";
import { turnsOf } from "../support/turns.ts";

const cluster = useCluster({ timing: { sweepMs: 50 } });
const LEASE_SECONDS = 100;
const PEOPLE = 2;

const step = (kind, weight, more = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), pick: fc.nat(7), ...more }),
});
const action = fc.oneof(
  step("write", 6),
  step("claim", 6, { limit: fc.integer({ min: 1, max: 2 }) }),
  step("answer", 4, { silent: fc.boolean(), if_latest: fc.constantFrom(undefined, undefined, false) }),
  step("aside", 1),
  step("notice", 1),
  step("release", 2, { error: fc.constantFrom(undefined, "Broken") }),
  step("extend", 1),
  step("control", 2, { control: fc.constantFrom("human", "agent") }),
  step("staff", 1),
);
/** Actions in one round run at the same time. The others change the world between rounds. */
const round = fc.oneof(
  { weight: 12, arbitrary: fc.array(action, { minLength: 1, maxLength: 3 }) },
  { weight: 2, arbitrary: fc.constant("expire") },
  { weight: 1, arbitrary: fc.constantFrom("keep failing", "crash", "slow channel") },
);

async function startWorld() {
  const { app, bot } = await cluster.liveApp();
  const turns = turnsOf(app);
  await turns.claim();
  const chats = [];
  for (let index = 0; index < PEOPLE; index++) {
    const person = cluster.person(bot.username);
    await person.say(`${index}.0`);
    const { conversation } = await app.nextEvent(
      "message.received",
      ({ data }) => data.message.content.text === `${index}.0`,
    );
    chats.push({ person, id: conversation.id, index, written: 1 });
  }
  /** Every turn ever handed out, newest first, so that stale holders act too. */
  const claimed = [];
  const claim = async (limit) => {
    const given = await turns.claim({ limit, lease_seconds: LEASE_SECONDS });
    claimed.unshift(...given);
    return given;
  };

  async function act({ kind, pick, limit, silent, if_latest, error, control }) {
    const chat = chats[pick % PEOPLE];
    const turn = claimed[pick < 6 ? pick % 2 : pick % Math.max(1, claimed.length)];
    if (kind === "write") {
      const text = `${chat.index}.${chat.written++}`;
      await chat.person.say(text);
      return void (await app.nextEvent("message.received", ({ data }) => data.message.content.text === text));
    }
    if (kind === "claim") return void (await claim(limit));
    if (kind === "notice") return app.send(chat.id, "notice");
    if (kind === "staff") return app.send(chat.id, "staff", { author: "human" });
    if (kind === "control") return app.patch(`/v1/conversations/${chat.id}`, { control });
    if (!turn) return;
    if (kind === "answer") return turns.answer(turn, { reply: silent ? undefined : turn.id, if_latest });
    if (kind === "aside") return app.send(turn.conversation.id, "aside", { turn: turn.id });
    return kind === "extend" ? turns.extend(turn) : turns.release(turn, { error });
  }

  const between = {
    expire: () => cluster.clock.advance({ seconds: LEASE_SECONDS + 1 }),
    async "keep failing"() {
      for (let count = 0; count < 5; count++)
        for (const turn of await claim(1)) await turns.release(turn, { error: "Broken" });
    },
    async crash() {
      await Promise.all(["api", "gate"].map((role) => cluster.stopRole(role)));
      await cluster.emptyRedis();
      await Promise.all(["api", "gate"].map((role) => cluster.start(role)));
    },
    // Answers then wait in the queue, where a newer message or a take-over drops them.
    "slow channel": () =>
      cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: LEASE_SECONDS }),
  };
  return { app, turns, chats, claim, act, between };
}

/** Each turn must have been let go, taken over or out of time before the next of its conversation opened. */
async function expectOneHolder({ id }) {
  const all = await cluster.sql`select * from turns where conversation_id = ${id} order by id`;
  for (const [index, later] of all.slice(1).entries()) {
    const { status, ended_at, expires_at } = all[index];
    expect(
      status === "taken_over" || ended_at !== null || expires_at <= later.created_at,
      `${all[index].id} is held`,
    ).toBe(true);
  }
}

async function expectEachAnsweredOnce({ app, turns }, chat) {
  const all = await turns.list(`conversation=${chat.id}&limit=100`);
  const answered = all.filter(({ status }) => status === "answered");
  const history = (await app.get(`/v1/conversations/${chat.id}/messages?limit=100`)).body.data;
  const lastByStaff = history.find(({ author }) => author === "human");
  const failed = all[0]?.status === "failed" ? all[0] : undefined;
  const has = (message) => (turn) => turn.messages.some(({ id }) => id === message.id);
  for (const message of history.filter(({ direction }) => direction === "in")) {
    const count = answered.filter(has(message)).length;
    // Staff's reply and a message may be stored in either order when they come together.
    const isStaffs = lastByStaff && message.content.text in chat.beforeStaff;
    const isExcused = isStaffs || (failed && has(message)(failed));
    expect(count, `answered turns with ${message.content.text}`).toBeOneOf(isExcused ? [0, 1] : [1]);
  }
  if (failed && !lastByStaff)
    expect((await app.get(`/v1/conversations/${chat.id}/trace`)).body.verdict.code).toBe("turn_failed");

  const seen = (await chat.person.received()).map(({ text }) => text).filter((text) => text.startsWith("turn_"));
  const replied = answered.filter(({ answer }) => answer.length > 0);
  // An answer that a take-over stopped, and that staff's reply then made good, stays on its turn as failed.
  const left = replied.filter(({ answer }) => !(lastByStaff && answer[0].status === "failed"));
  expect(seen).toEqual(left.map(({ id }) => id).reverse());
}

test("each message is in one answered turn, answered by staff or reported failed, and a conversation has one holder", async () => {
  const property = fc.asyncProperty(fc.array(round, { minLength: 15, maxLength: 30 }), async (rounds) => {
    const world = await startWorld();
    const { app, turns, chats } = world;
    for (const chat of chats) chat.beforeStaff = {};
    for (const actions of rounds) {
      if (typeof actions === "string") await world.between[actions]();
      else
        for (const answer of await Promise.all(actions.map(world.act))) expect(answer?.status ?? 200).toBeLessThan(500);
      for (const { pick } of typeof actions === "string" ? [] : actions.filter(({ kind }) => kind === "staff")) {
        const chat = chats[pick % PEOPLE];
        for (let count = 0; count < chat.written; count++) chat.beforeStaff[`${chat.index}.${count}`] = true;
      }
      const open = (await turns.list("status=open")).map(({ conversation }) => conversation.id);
      expect(new Set(open).size).toBe(open.length);
    }

    // Whatever still waits must be there for the asking.
    await cluster.clearFaults();
    const queued = () => cluster.sql`select from messages where status = 'queued'`;
    const flush = () =>
      eventually(() => {
        world.between.expire();
        return queued();
      }).toHaveLength(0);
    await flush();
    for (const { id } of chats) await app.patch(`/v1/conversations/${id}`, { control: "agent" });
    for (let given = await world.claim(2); given.length > 0; given = await world.claim(2)) {
      for (const turn of given) expect((await turns.answer(turn, { reply: turn.id })).status).toBe(200);
    }
    await flush();
    for (const chat of chats) {
      await expectOneHolder(chat);
      await expectEachAnsweredOnce(world, chat);
    }
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 17),
    numRuns: Number(process.env.RUNS ?? 12),
    endOnFailure: true,
  });
});
