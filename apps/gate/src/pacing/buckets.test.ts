import { randomUUID } from "node:crypto";
import { createRedis, untilConnected } from "@switchboard/shared/redis/redis";
import { expect, inject, onTestFinished, test } from "vitest";
import { createBuckets } from "./buckets.ts";

const START = Date.UTC(2026, 0, 1);
const draw = (count = 1, bucket = "a") => ({ bucket, channel: "telegram", count });
const singles = (count) => Array.from({ length: count }, () => draw());
const granted = (waits) => waits.filter((wait) => wait === 0).length;

/** One gate's buckets, on a clock that moves only when `time` is set. Gates with one prefix share them. */
async function startGate(perSecond, prefix = randomUUID()) {
  const redis = createRedis(inject("redisUrl"), () => {});
  onTestFinished(() => redis.disconnect());
  await untilConnected(redis);
  const clock = { time: START, now: () => clock.time };
  const redisKey = (name) => `${prefix}:${name}`;
  const buckets = createBuckets({ redis, redisKey, clock, config: { sendsPerSecond: { telegram: perSecond } } });
  return { ...buckets, clock, redis, prefix };
}

test("a new bucket holds a second's worth, then says how long to wait", async () => {
  const { take } = await startGate(20);
  expect(await take(singles(22))).toEqual([...Array(20).fill(0), 50, 50]);
  expect(await take([draw(), draw(1, "b")])).toEqual([50, 0]);
});

test("a slow bucket still holds a whole reply", async () => {
  const { take } = await startGate(1);
  expect(granted(await take(singles(15)))).toBe(10);
});

test("a draw is granted after the wait it was told, and refusals spend nothing", async () => {
  const { take, clock } = await startGate(30);
  expect(await take([draw(30), draw()])).toEqual([0, 34]);
  clock.time += 33;
  expect(await take(singles(3))).toEqual([1, 1, 1]);
  clock.time += 1;
  expect(granted(await take(singles(2)))).toBe(1);
});

test("an idle bucket fills to its size and no further", async () => {
  const { take, clock } = await startGate(20);
  await take([draw(20)]);
  clock.time += 30_000;
  expect(granted(await take(singles(50)))).toBe(20);
});

test("one token is enough for a large draw, whose debt the next draw waits out", async () => {
  const { take } = await startGate(20);
  expect(await take([draw(19), draw(10), draw()])).toEqual([0, 0, 500]);
});

test("tokens given back can be drawn again, and never overfill the bucket", async () => {
  const { take, giveBack } = await startGate(20);
  await take([draw(20)]);
  await giveBack([draw(3)]);
  expect(granted(await take(singles(5)))).toBe(3);
  await giveBack([draw(100)]);
  expect(granted(await take(singles(50)))).toBe(20);
});

test("gates that draw at once share one bucket's tokens", async () => {
  const first = await startGate(20);
  const gates = [first, await startGate(20, first.prefix)];
  const waits = await Promise.all(singles(30).flatMap((one) => gates.map(({ take }) => take([one]))));
  expect(granted(waits.flat())).toBe(20);
});

test("gates whose clocks differ make no tokens by taking turns", async () => {
  const ahead = await startGate(20);
  const behind = await startGate(20, ahead.prefix);
  behind.clock.time -= 5000;
  await ahead.take([draw(20)]);
  for (const { take } of [behind, ahead, behind, ahead]) expect(await take([draw()])).toEqual([50]);
});

test("a bucket's key expires", async () => {
  const { take, redis, prefix } = await startGate(20);
  await take([draw()]);
  expect(await redis.pttl(`${prefix}:bucket:a`)).toBeGreaterThan(0);
});

test("without Redis a draw fails, and giving back does not", async () => {
  const { take, giveBack, redis } = await startGate(20);
  redis.disconnect();
  await expect(take([draw()])).rejects.toThrow();
  await expect(giveBack([draw()])).resolves.toBeUndefined();
});
