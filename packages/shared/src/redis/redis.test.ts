import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { checkRedisFits, createRedis, isRedisOutage, untilConnected } from "./redis.ts";

test("a full Redis 6.2 is an outage inside a script too, and a script's own fault is not", () => {
  const inScript = (text) =>
    new Error(`ERR Error running script (call to f_80c9): @user_script:1: @user_script: 1: ${text}`);
  expect(isRedisOutage(inScript("-OOM command not allowed when used memory > 'maxmemory'."))).toBe(true);
  expect(isRedisOutage(inScript("Wrong number of args calling Redis command From Lua script"))).toBe(false);
});

test("a server that hangs up without a word is reported, not waited for", async () => {
  const server = createServer((socket) => socket.on("error", () => {}).once("data", () => socket.end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const redis = createRedis(`redis://127.0.0.1:${server.address().port}`, () => {});
  onTestFinished(() => {
    redis.disconnect();
    server.close();
  });
  await expect(untilConnected(redis)).rejects.toThrow("rediss://");
});

test.each([
  ["redis_version:6.0.16", "6.2 or later"],
  ["redis_version:8.0.0\r\ncluster_enabled:1", "cluster mode"],
  ["redis_version:8.0.0\r\nrole:slave", "replica"],
  ["redis_version:6.2.0\r\nrole:master", "channels"],
])("a Redis with %j that refuses to publish is refused for: %s", async (info, cause) => {
  const redis = { info: async () => info, publish: () => Promise.reject(new Error("NOPERM No permissions")) };
  await expect(checkRedisFits(redis, "switchboard")).rejects.toThrow(cause);
});
