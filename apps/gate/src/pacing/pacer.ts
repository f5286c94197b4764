// Paces calls to a channel, by sender and by chat, so that the vendor does not have to. Every gate shares the limits.
import { VENDORS } from "@switchboard/channels/channels";
import type { Id } from "@switchboard/shared/contract/ids";
import { MAX_REPLY_PIECES, SECOND } from "@switchboard/shared/contract/limits";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest } from "@switchboard/shared/runtime/secrets";
import { pause } from "@switchboard/shared/util/async";

// A bucket is stored as the time when it will be full again. A window is a list of its latest calls, newest first.
// Each draw gets the first time that all its limits allow, and takes it unless that is beyond its horizon.
const RESERVE = `
local now, results = tonumber(ARGV[1]), {}
for i, draw in ipairs(cjson.decode(ARGV[2])) do
  local at, slowest = now, 0
  for j, limit in ipairs(draw.limits) do
    local key, free = KEYS[limit.key], 0
    if limit.calls then
      free = (tonumber(redis.call('LINDEX', key, limit.calls - 1)) or 0) + limit.ms
    else
      limit.full = tonumber(redis.call('GET', key)) or 0
      free = limit.full - (limit.burst - 1) * limit.ms
    end
    if free > at then at, slowest = free, j end
  end
  if at < now + draw.horizonMs then
    for _, limit in ipairs(draw.limits) do
      local key = KEYS[limit.key]
      if limit.calls then
        redis.call('LPUSH', key, at)
        redis.call('LTRIM', key, 0, limit.calls - 1)
        redis.call('PEXPIRE', key, 60000)
      else
        local full = math.max(limit.full, at) + limit.ms
        redis.call('SET', key, full, 'PX', math.ceil(full - now) + 60000)
      end
    end
  end
  results[i] = { math.floor(at - now), slowest }
end
return results`;

// Empties a chat's bucket until a time, and counts the sender's chats that were rested lately.
const REST = `
local now, full = tonumber(ARGV[1]), math.max(tonumber(ARGV[2]), tonumber(redis.call('GET', KEYS[1])) or 0)
redis.call('SET', KEYS[1], full, 'PX', math.ceil(full - now) + 60000)
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now - ARGV[3])
redis.call('ZADD', KEYS[2], now, KEYS[1])
redis.call('PEXPIRE', KEYS[2], 60000)
return redis.call('ZCARD', KEYS[2])`;

export type Priority = "answer" | "other" | "scheduled";

/**
 * How answers go first. The others may use only a share of the sender's burst, so what they leave is always there for
 * an answer. And an answer may book a slot further ahead, which the others then find taken.
 */
const PRIORITIES = {
  answer: { burstShare: 1, horizonMs: 500 },
  other: { burstShare: 0.5, horizonMs: 100 },
  scheduled: { burstShare: 0, horizonMs: 100 },
} satisfies Record<Priority, object>;

/** Calls do not all take equally long to reach the vendor, so we stay this far inside its limits. */
const MARGIN = 1.05;
/** A window keeps an entry for each call, and no vendor allows more than this in a second. */
const LARGEST_WINDOW = 1000;
const LATELY_MS = 2 * SECOND;

type Sender = { id: Id<"snd">; channel: ChannelName };
/** One call every `ms` after a `burst`, or at most `calls` within any `ms`. */
type Limit = { key: string; ms: number } & ({ burst: number } | { calls: number });
type Draw = { limits: Limit[]; horizonMs: number };

interface Call {
  sender: Sender;
  recipient: string;
  priority: Priority;
  /** Those who must wait are spaced out within their line, so that one app's backlog does not push back another's. */
  line: string;
  /** It has had its share of the sender's rate, from `admitScheduled`. */
  isPaced?: boolean;
}

interface Scripts {
  reserveCalls(
    keyCount: number,
    keys: string[],
    now: number,
    draws: string,
  ): Promise<[waitMs: number, slowest: number][]>;
  restChat(chat: string, rested: string, now: number, full: number, latelyMs: number): Promise<number>;
}

export type Pacer = ReturnType<typeof createPacer>;

export function createPacer({ redis, redisKey, clock, config }: Runtime) {
  redis.defineCommand("reserveCalls", { lua: RESERVE });
  redis.defineCommand("restChat", { lua: REST, numberOfKeys: 2 });
  const scripts = redis as unknown as Scripts;
  /** For each line, the last time to come back that was handed out. */
  const lastReturn = new Map<string, number>();

  const rateOf = (channel: ChannelName) => config.sendsPerSecond[channel] ?? VENDORS[channel].sendsPerSecond;
  const intervalMs = (channel: ChannelName) => (MARGIN * SECOND) / rateOf(channel);
  const burstOf = (channel: ChannelName) => Math.max(rateOf(channel), MAX_REPLY_PIECES);

  function senderBucket({ id, channel }: Sender, priority: Priority): Limit {
    const burst = Math.max(1, burstOf(channel) * PRIORITIES[priority].burstShare);
    return { key: redisKey(`pace:${id}`), ms: intervalMs(channel), burst };
  }

  /** A bucket alone would let its burst and a second's refill into the same second. */
  function senderWindow({ id, channel }: Sender): Limit[] {
    const calls = burstOf(channel);
    return calls > LARGEST_WINDOW ? [] : [{ key: redisKey(`pace-window:${id}`), ms: MARGIN * SECOND, calls }];
  }

  /** An operator who raises a sender's rate above the vendor's usual one raises each chat's in proportion. */
  function chatBucket({ id, channel }: Sender, recipient: string) {
    const { sendsPerSecond, chatRate } = VENDORS[channel];
    const { everyMs, burst } = chatRate?.(recipient) ?? { everyMs: 0, burst: 1 };
    const raised = Math.max(1, rateOf(channel) / sendsPerSecond);
    return {
      key: redisKey(`pace-chat:${digest(`${id}/${recipient}`)}`),
      ms: (MARGIN * everyMs) / raised,
      burst: burst * raised,
    };
  }

  async function reserve(draws: Draw[]) {
    const keys: string[] = [];
    const numbered = draws.map(({ limits, horizonMs }) => ({
      horizonMs,
      limits: limits.map((limit) => Object.assign({}, limit, { key: keys.push(limit.key) })),
    }));
    const now = clock.now();
    // Without Redis calls go unpaced, and the channel's own requests to wait are the limit.
    const results = await scripts.reserveCalls(keys.length, keys, now, JSON.stringify(numbered)).catch(() => []);
    return draws.map((_, index) => {
      const [waitMs, slowest] = results[index] ?? [0, 0];
      return { waitMs, slowest, now };
    });
  }
  const reserveOne = createBatcher({ run: reserve });

  return {
    /** Resolves when the call may be made, or gives the time to come back if that is not soon. */
    async pace(call: Call, signal: AbortSignal): Promise<{ retryAt: number } | undefined> {
      const { sender, priority } = call;
      const { horizonMs } = PRIORITIES[priority];
      const shares = call.isPaced ? [] : [senderBucket(sender, priority)];
      const limits = [chatBucket(sender, call.recipient), ...senderWindow(sender), ...shares];
      // One that was paced a moment ago has its place, and waits for it as an answer would.
      const patienceMs = call.isPaced ? PRIORITIES.answer.horizonMs : horizonMs;
      const { waitMs, slowest, now } = await reserveOne({ limits, horizonMs: patienceMs });
      const line = `${call.line}/${priority}`;
      const last = lastReturn.get(line) ?? 0;
      if (waitMs < patienceMs) {
        if (last < now) lastReturn.delete(line);
        return waitMs > 0 ? void (await pause(waitMs, signal)) : undefined;
      }
      // The script counts limits from 1, and the chat's is the first.
      if (slowest === 1) return { retryAt: now + waitMs };
      const retryAt = Math.max(now + waitMs, last + intervalMs(sender.channel));
      lastReturn.set(line, retryAt);
      return { retryAt };
    },

    /** The most scheduled messages of one sender that `admitScheduled` can let through at once. */
    scheduledAtOnce: (channel: ChannelName) => Math.ceil(PRIORITIES.scheduled.horizonMs / intervalMs(channel)) + 1,

    /** For each scheduled message that is due, in order: 0 if its sender has room for it now, or else the ms until it may. */
    async admitScheduled(senders: Sender[]): Promise<number[]> {
      const { horizonMs } = PRIORITIES.scheduled;
      const results = await reserve(
        senders.map((sender) => ({ limits: [senderBucket(sender, "scheduled")], horizonMs })),
      );
      return results.map(({ waitMs }) => (waitMs < horizonMs ? 0 : waitMs));
    },

    /** Holds back a chat's calls until then. Gives how many of the sender's chats were rested within the last moments. */
    restChat(sender: Sender, recipient: string, until: number): Promise<number> {
      const { key, ms, burst } = chatBucket(sender, recipient);
      const rested = redisKey(`pace-rested:${sender.id}`);
      return scripts.restChat(key, rested, clock.now(), until + (burst - 1) * ms, LATELY_MS).catch(() => 1);
    },
  };
}
