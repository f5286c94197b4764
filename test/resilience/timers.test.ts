import { createRedis } from "@switchboard/shared/redis/redis";
import { startTimers } from "@switchboard/shared/runtime/timers";
import { expect, onTestFinished, test, vi } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { eventually } from "../support/spec.ts";

const cluster = useCluster({ roles: [] });

test.each([
  ["its scripts", ["-eval", "-evalsha"]],
  ["its first INFO", ["-info"]],
])("while Redis refuses %s, the timers ask once a second, and then ring again", async (_, denials) => {
  const { runtime } = cluster;
  const user = `${cluster.env.REDIS_PREFIX}-${denials.length}`;
  const acl = (...args) => runtime.redis.call("ACL", ...args);
  await acl("SETUSER", user, "on", ">secret", "~*", "&*", "+@all", ...denials);
  async function refusals() {
    const entries = (await acl("LOG", 128)).filter((entry) => entry.includes(user));
    return entries.reduce((sum, entry) => sum + entry[entry.indexOf("count") + 1], 0);
  }
  const url = Object.assign(new URL(runtime.config.redisUrl), { username: user, password: "secret" }).href;
  const newRedis = (options) => createRedis(url, () => {}, { ...options, enableReadyCheck: false });

  const ring = vi.fn();
  const began = performance.now();
  const timers = startTimers({ ...runtime, newRedis, log: { warn() {} } }, user, ring);
  onTestFinished(() => timers.stop().then(() => acl("DELUSER", user)));
  // One try is up to three commands, and a slow machine only makes fewer.
  await eventually(refusals).toBeGreaterThan(3);
  expect(await refusals()).toBeLessThanOrEqual(3 * Math.ceil((performance.now() - began) / 1000));

  await acl("SETUSER", user, "+@all");
  timers.ringAt(runtime.clock.now());
  await eventually(() => ring.mock.calls).toHaveLength(1);
});
