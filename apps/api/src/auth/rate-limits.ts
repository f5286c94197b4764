import { errors } from "@switchboard/shared/contract/errors";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import ipaddr from "ipaddr.js";

// A window opens with its first request. For each key: the count so far, and the ms until it closes.
const COUNT = `
local now, result = tonumber(ARGV[1]), {}
for i, key in ipairs(KEYS) do
  local window = tonumber(ARGV[i + 1])
  local closes = tonumber(redis.call('HGET', key, 'closes'))
  if not closes or closes <= now then
    closes = now + window
    redis.call('HSET', key, 'closes', closes, 'count', 0)
    redis.call('PEXPIRE', key, window)
  end
  result[i] = { redis.call('HINCRBY', key, 'count', 1), closes - now }
end
return result`;

export interface Usage {
  limit: number;
  remaining: number;
  resetMs: number;
  exceeded: boolean;
}

export interface RateLimits {
  /** Counts one use, in every api process alike. Throws if Redis is away. */
  count(name: string, limit: number, windowMs: number): Promise<Usage>;
  /** Counts a request of a key or a network. Without Redis it passes: reads should outlive that outage. */
  countRequest(who: string): Promise<Usage>;
}

interface WithCount {
  countUses(keyCount: number, keys: string[], args: number[]): Promise<[count: number, resetMs: number][]>;
}

export function createRateLimits({ redis, redisKey, clock, config }: Runtime): RateLimits {
  redis.defineCommand("countUses", { lua: COUNT });
  const add = createBatcher({
    run(uses: { name: string; windowMs: number }[]) {
      const keys = uses.map(({ name }) => redisKey(`rate:${name}`));
      const windows = uses.map(({ windowMs }) => windowMs);
      return (redis as unknown as WithCount).countUses(keys.length, keys, [clock.now(), ...windows]);
    },
  });

  async function count(name: string, limit: number, windowMs: number): Promise<Usage> {
    const [used, resetMs] = await add({ name, windowMs });
    return {
      limit,
      remaining: Math.max(0, limit - used),
      resetMs: Math.min(resetMs, windowMs),
      exceeded: used > limit,
    };
  }

  const limit = config.keyRequestsPerMinute;
  const uncounted = { limit, remaining: limit, resetMs: MINUTE, exceeded: false };
  return { count, countRequest: (who) => count(who, limit, MINUTE).catch(() => uncounted) };
}

export function usageHeaders({ limit, remaining, resetMs }: Usage) {
  return { "ratelimit-limit": limit, "ratelimit-remaining": remaining, "ratelimit-reset": Math.ceil(resetMs / 1000) };
}

/** An IPv4 address, or the /64 of an IPv6 one: a single customer of a provider holds all of that. */
export function networkOf(client: string | undefined): string {
  // Some proxies forward the client's port too.
  const ip = client?.replace(/^(?:([\d.]+):\d+|\[(.+)\](?::\d+)?)$/, "$1$2");
  if (!ip || !ipaddr.isValid(ip)) return "unknown";
  const address = ipaddr.process(ip);
  return address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(".") : address.toString();
}

interface Ration {
  name: string;
  limit: number;
  windowMs: number;
  refuse(waitMs: number): Error;
}

/** Counts one use. These limits guard against guessing, so without Redis nothing passes. */
export async function spend(limits: RateLimits, ration: Ration, who: string): Promise<void> {
  const usage = await limits.count(`${ration.name}:${who}`, ration.limit, ration.windowMs).catch(() => {
    throw errors.unavailable();
  });
  if (usage.exceeded) throw ration.refuse(usage.resetMs);
}
