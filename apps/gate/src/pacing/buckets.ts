import { VENDORS } from "@switchboard/channels/channels";
import type { ConversationFacts } from "@switchboard/core/conversations/facts";
import { MAX_REPLY_PIECES } from "@switchboard/shared/contract/limits";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

// A draw needs one token, and may leave the bucket in debt: otherwise a steady flow of single sends would
// starve a reply of ten pieces. A negative draw gives tokens back.
const TAKE = `
local now, buckets, waits = tonumber(ARGV[1]), {}, {}
for i, key in ipairs(KEYS) do
  local count, rate, burst = tonumber(ARGV[3 * i - 1]), tonumber(ARGV[3 * i]), tonumber(ARGV[3 * i + 1])
  local bucket = buckets[key]
  if not bucket then
    local stored = redis.call('HMGET', key, 'tokens', 'at')
    local at = tonumber(stored[2]) or now
    bucket = { tokens = math.min(burst, (tonumber(stored[1]) or burst) + math.max(0, now - at) * rate / 1000), at = math.max(at, now) }
    buckets[key] = bucket
  end
  if count < 0 or bucket.tokens >= 1 then
    bucket.tokens = math.min(burst, bucket.tokens - count)
    waits[i] = 0
  else
    waits[i] = math.ceil((1 - bucket.tokens) * 1000 / rate)
  end
end
for key, bucket in pairs(buckets) do
  redis.call('HSET', key, 'tokens', bucket.tokens, 'at', bucket.at)
  redis.call('PEXPIRE', key, 60000)
end
return waits`;

export interface Draw {
  bucket: string;
  /** Decides the rate. */
  channel: ChannelName;
  count: number;
}

export interface Buckets {
  /** One atomic call. For each draw, in order: 0 if it was granted, else how many ms until it would be. */
  take(draws: Draw[]): Promise<number[]>;
  giveBack(draws: Draw[]): Promise<void>;
}

interface WithTake {
  takeTokens(keyCount: number, keys: string[], args: number[]): Promise<number[]>;
}

/** Token buckets in Redis that limit how fast sends are accepted. How fast they leave is up to the pacer. */
export function createBuckets({ redis, redisKey, clock, config }: Runtime): Buckets {
  const rateOf = (channel: ChannelName) => config.sendsPerSecond[channel] ?? VENDORS[channel].sendsPerSecond;
  redis.defineCommand("takeTokens", { lua: TAKE });

  async function take(draws: Draw[]): Promise<number[]> {
    if (draws.length === 0) return [];
    const keys = draws.map(({ bucket }) => redisKey(`bucket:${bucket}`));
    const args = draws.flatMap(({ channel, count }) => {
      const rate = rateOf(channel);
      return [count, rate, Math.max(rate, MAX_REPLY_PIECES)];
    });
    return (redis as unknown as WithTake).takeTokens(keys.length, keys, [clock.now(), ...args]);
  }

  return {
    take,
    async giveBack(draws) {
      // A bucket that misses this is full again within seconds.
      await take(draws.map((draw) => ({ ...draw, count: -draw.count }))).catch(() => {});
    },
  };
}

/** What accepting `count` sends draws. Per app, so that on a shared sender one app cannot use up another's rate. */
export function pacing(conversation: ConversationFacts, count: number): Draw {
  return { bucket: `accept:${conversation.sender_id}:${conversation.app_id}`, channel: conversation.channel, count };
}
