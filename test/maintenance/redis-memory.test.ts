import { COMMAND_STREAM } from "@switchboard/core/commands/command";
import { wakeStream } from "@switchboard/core/lanes/enqueue";
import { addToTail } from "@switchboard/core/log/tail";
import { addWork } from "@switchboard/shared/runtime/streams";
import { startTimers } from "@switchboard/shared/runtime/timers";
import { expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { echo, subscribe } from "../support/receiver.ts";

const cluster = useCluster({ timing: { commandDeadlineMs: 1000 } });
const MiB = 1024 * 1024;
const STREAMS = [COMMAND_STREAM, wakeStream("send"), wakeStream("webhook"), wakeStream("inbound")];
const bytesOf = (name) => cluster.runtime.redis.memory("USAGE", cluster.runtime.redisKey(name), "SAMPLES", 0);

test("with the consumers stopped one by one, every key expires or is of a kind that is capped", async () => {
  const { redis, redisKey } = cluster.runtime;
  const { app, person, conversation } = await cluster.liveChat();
  await app.stream();
  await subscribe(app, echo);
  await subscribe(app, () => 500);
  await person.say("Ping");
  await person.next();
  await app.post(`/v1/conversations/${conversation}/typing`, {});
  await cluster.sandboxApp();
  await cluster.stopRole("dispatcher");
  await person.say("Nobody delivers this");
  await cluster.stopRole("gate");
  expect((await app.send(conversation, "Nobody judges this")).status).toBe(503);
  await cluster.stopRole();

  const names = (await redis.keys(redisKey("*"))).map((key) => key.slice(redisKey("").length));
  expect(names.map((name) => name.split(":")[0])).toEqual(expect.arrayContaining(["pace", "events", "timers"]));
  const capped = [...STREAMS, "events"].flatMap((name) => [name, `${name}:written`]);
  for (const name of names.filter((name) => !capped.includes(name))) {
    if (!name.startsWith("timers:")) expect(await redis.pttl(redisKey(name)), name).not.toBe(-1);
    expect(await bytesOf(name), name).toBeLessThan(16 * 1024);
  }
});

test.each(STREAMS)("%s is capped by entries", async (stream) => {
  await Promise.all(Array.from({ length: 3000 }, () => addWork(cluster.runtime, stream, ["small"])));
  expect(await cluster.runtime.redis.xlen(cluster.runtime.redisKey(stream))).toBeLessThanOrEqual(2100);
});

test("a stream of work is capped by bytes, even if they come in one batch", async () => {
  await addWork(cluster.runtime, COMMAND_STREAM, Array(95).fill("x".repeat(MiB - 100)));
  expect(await bytesOf(COMMAND_STREAM)).toSatisfy((bytes) => bytes > 32 * MiB && bytes < 85 * MiB);
  await cluster.emptyRedis();
});

test("the tail is capped by bytes, however many logs share a batch", async () => {
  const body = "x".repeat(200_000);
  const batch = Array.from({ length: 20 }, (_, index) => ({ app_id: `app_${index}`, seq: 1, id: "evt", body }));
  for (let count = 0; count < 40; count++) await addToTail(cluster.runtime, batch);
  expect(await bytesOf("events")).toBeLessThan(24 * MiB);
});

test("alarms for the next three days are a few hundred jobs", async () => {
  const { redis, redisKey } = cluster.runtime;
  const timers = startTimers(cluster.runtime, "many", () => {});
  onTestFinished(timers.stop);
  const now = cluster.clock.now();
  for (let ms = 3 * 86_400_000; ms >= 30_000; ms -= 10_000) timers.ringAt(now + ms);
  await expect.poll(() => redis.exists(redisKey(`timers:many:at-${Math.ceil((now + 30_000) / 100)}`))).toBe(1);
  expect(await redis.zcard(redisKey("timers:many:delayed"))).toBeLessThanOrEqual(600);
});
