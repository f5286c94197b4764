import { randomUUID } from "node:crypto";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";

// Stores this process's count for a key, and gives the sum of the other processes' counts that have not lapsed.
const REPORT = `
local me, count, lease = ARGV[1], ARGV[2], tonumber(ARGV[3])
local time = redis.call('TIME')
local now, others = time[1] * 1000 + math.floor(time[2] / 1000), 0
local held = redis.call('HGETALL', KEYS[1])
for i = 1, #held, 2 do
  local theirs, lapses = string.match(held[i + 1], '(%d+) (%d+)')
  if held[i] == me or tonumber(lapses) < now then redis.call('HDEL', KEYS[1], held[i]) else others = others + theirs end
end
if count ~= '0' then
  redis.call('HSET', KEYS[1], me, count .. ' ' .. string.format('%.0f', now + lease))
  redis.call('PEXPIRE', KEYS[1], lease)
end
return others`;

export interface StreamSlots {
  /** Counts one more open stream of a key, or throws. The result gives the slot back, once. */
  take(key: Id<"key">): Promise<() => void>;
  stop(): Promise<void>;
}

interface WithReport {
  reportStreams(key: string, process: string, count: number, leaseMs: number): Promise<number>;
}

/** Holds each key to its number of streams over all api processes. A dead process's streams lapse with its lease. */
export function startStreamSlots({ redis, redisKey, config, timing }: Runtime): StreamSlots {
  const me = randomUUID();
  const open = new Map<Id<"key">, number>();
  redis.defineCommand("reportStreams", { numberOfKeys: 1, lua: REPORT });

  // Without Redis, each process counts its own streams only.
  const report = (key: Id<"key">) =>
    (redis as unknown as WithReport)
      .reportStreams(redisKey(`streams:${key}`), me, open.get(key) ?? 0, timing.leaseMs)
      .catch(() => 0);

  function change(key: Id<"key">, by: number): number {
    const count = (open.get(key) ?? 0) + by;
    if (count === 0) open.delete(key);
    else open.set(key, count);
    return count;
  }

  const renewals = repeat(
    timing.leaseMs / 3,
    async () => void (await Promise.all([...open.keys()].map(report))),
    () => {},
  );

  return {
    async take(key) {
      let released = false;
      const release = () => {
        if (released) return;
        released = true;
        change(key, -1);
        void report(key);
      };
      if (change(key, 1) + (await report(key)) <= config.streamsPerKey) return release;
      release();
      throw errors.tooManyStreams(config.streamsPerKey);
    },
    stop: renewals.stop,
  };
}
