import { randomUUID } from "node:crypto";
import { createRedis, untilConnected } from "@switchboard/shared/redis/redis";
import { expect, inject, onTestFinished, test } from "vitest";
import { createPacer } from "../../apps/gate/src/pacing/pacer.ts";
import { FloodLimits } from "../../apps/simulator/src/bot-api/flood-limits.ts";
import { RateLimits } from "../../apps/simulator/src/graph/rate-limits.ts";

const START = Date.UTC(2026, 0, 1);

/** A pacer on a clock that moves only when `time` is set. A call's short wait is skipped. */
async function startPacer(channel = "telegram") {
  const redis = createRedis(inject("redisUrl"), () => {});
  onTestFinished(() => redis.disconnect());
  await untilConnected(redis);
  const clock = { time: START, now: () => clock.time };
  const prefix = randomUUID();
  const pacer = createPacer({ redis, redisKey: (name) => `${prefix}:${name}`, clock, config: { sendsPerSecond: {} } });
  const sender = { id: "snd_1", channel };
  const pace = (recipient, priority = "answer", line = "app") =>
    pacer.pace({ sender, recipient: String(recipient), priority, line }, AbortSignal.abort());
  /** When each of the calls that were booked lately is to be made. */
  const slots = async () => (await redis.lrange(`${prefix}:pace-window:snd_1`, 0, -1)).map(Number);
  return { ...pacer, redis, clock, sender, pace, slots };
}

const chats = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);

test.each([
  [
    "telegram",
    30,
    (now) => {
      const limits = new FloodLimits(now, false);
      return (chat) => limits.admitMessage(1, chat);
    },
  ],
  [
    "whatsapp",
    80,
    (now) => {
      const limits = new RateLimits(now);
      return (chat) => limits.admit("1", `${chat}`);
    },
  ],
])("keeps a flood on %s within the vendor's limits, and near its rate", async (channel, rate, vendor) => {
  const { pace, clock, slots } = await startPacer(channel);
  const calls = [];
  for (let step = 0; step < 100; step++, clock.time += 50) {
    for (const chat of [0, ...chats(5, 1 + step * 5)]) {
      if (!(await pace(chat, chat % 2 ? "other" : "answer"))) calls.push({ chat, at: (await slots())[0] });
    }
  }
  let now = START;
  const admit = vendor(() => now);
  for (const { chat, at } of calls.sort((a, b) => a.at - b.at)) {
    now = at;
    admit(chat);
  }
  expect(calls.length).toBeGreaterThan(rate * 5 * 0.9);
});

test("a busy chat waits by itself", async () => {
  const { pace } = await startPacer();
  const results = await Promise.all(chats(7).map(() => pace("busy")));
  expect(results).toEqual([...Array(5).fill(undefined), ...Array(2).fill({ retryAt: START + 1050 })]);
  expect(await pace("other")).toBeUndefined();
});

test("scheduled and unasked sends leave room for answers", async () => {
  const { pace, sender, admitScheduled, slots } = await startPacer();
  const admitted = async () => (await admitScheduled(Array(20).fill(sender))).filter((wait) => wait === 0).length;
  expect([await admitted(), await admitted()]).toEqual([3, 0]);
  await Promise.all(chats(100).map((chat) => pace(chat, "other")));
  expect(await Promise.all(chats(10, 100).map((chat) => pace(chat)))).toEqual(Array(10).fill(undefined));
  expect((await slots()).slice(0, 10)).toEqual(Array(10).fill(START));
});

test("one app's backlog on a shared sender does not push another's call to its end", async () => {
  const { pace } = await startPacer();
  const backlog = await Promise.all(chats(1000).map((chat) => pace(chat, "answer", "busy app")));
  expect(backlog.at(-1).retryAt).toBeGreaterThan(START + 30_000);
  expect((await pace(1000, "answer", "quiet app")).retryAt).toBeLessThanOrEqual(START + 1050);
});

test("a rested chat waits out the whole rest, and only chats rested lately are counted", async () => {
  const { pace, sender, restChat, clock } = await startPacer();
  const rest = (chat) => restChat(sender, chat, clock.time + 5000);
  expect([await rest("a"), await rest("a"), await rest("b")]).toEqual([1, 1, 2]);
  expect([await pace("a"), await pace("c")]).toEqual([{ retryAt: START + 5000 }, undefined]);
  clock.time += 3000;
  expect(await rest("c")).toBe(1);
});

test("a wait is counted from when it was asked for, however late the answer comes", async () => {
  const { pace, restChat, sender, clock, redis } = await startPacer();
  await restChat(sender, "1", START + 600_000);
  const { reserveCalls } = redis;
  redis.reserveCalls = (...args) => {
    clock.time += 600_000;
    return reserveCalls.apply(redis, args);
  };
  expect(await pace(1)).toEqual({ retryAt: START + 600_000 });
});
