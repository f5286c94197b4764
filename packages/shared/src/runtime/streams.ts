import { once } from "node:events";
import { type Redis, writeTogether } from "../redis/redis.ts";
import { pause } from "../util/async.ts";
import { warnSparingly } from "./logger.ts";
import type { Runtime } from "./runtime.ts";

// A Redis Stream that hands each entry to one worker, at most once. Postgres holds the truth, so a lost
// entry costs a sweep or a deadline: nothing is acknowledged, and no entry can be left pending.

const GROUP = "workers";
const CAPS = { entries: 2000, bytes: 32 * 1024 * 1024 };
const MAX_ENTRY_CHARACTERS = 1024 * 1024;
const BLOCK_MS = 2000;

export type StreamReply = [key: string, entries: [id: string, fields: string[]][]][] | null;

export async function addWork(runtime: Runtime, stream: string, items: unknown[]): Promise<void> {
  const text = JSON.stringify(items);
  if (text.length <= MAX_ENTRY_CHARACTERS || items.length === 1)
    return addCapped(runtime, stream, CAPS, ["items", text]);
  // A stream is cut between entries, so one huge entry would outgrow its cap.
  const half = Math.ceil(items.length / 2);
  await addWork(runtime, stream, items.slice(0, half));
  await addWork(runtime, stream, items.slice(half));
}

interface Consumer<Item> {
  take(items: Item[]): void;
  /** While this is false, entries are left for other workers. */
  hasRoom(): boolean;
}

export function consumeWork<Item>(runtime: Runtime, stream: string, consumer: Consumer<Item>) {
  const key = runtime.redisKey(stream);
  let lastRead: string | undefined;
  let trimmedAt = 0;
  return readBlocking(runtime, async (redis, signal) => {
    // Entries are handed out in order, so all up to our last are spent. They may hold people's text.
    if (lastRead && performance.now() - trimmedAt > 1000) {
      const firstToKeep = lastRead.replace(/\d+$/, (sequence) => String(Number(sequence) + 1));
      lastRead = undefined;
      trimmedAt = performance.now();
      return void (await redis.xtrim(key, "MINID", firstToKeep));
    }
    if (!consumer.hasRoom()) return pause(5, signal);
    let reply: StreamReply;
    try {
      const options = ["COUNT", 100, "BLOCK", BLOCK_MS, "NOACK", "STREAMS", key, ">"] as const;
      reply = (await redis.xreadgroup("GROUP", GROUP, "any", ...options)) as StreamReply;
    } catch (error) {
      if (!/NOGROUP|UNBLOCKED/.test(String(error))) throw error;
      return createGroup(redis, key);
    }
    for (const [id, [, items]] of reply?.[0]?.[1] ?? []) {
      lastRead = id;
      consumer.take(JSON.parse(items ?? "[]"));
    }
    // What was taken gets its first statements out before Redis is woken again.
    await new Promise(setImmediate);
  });
}

async function createGroup(redis: Redis, key: string): Promise<void> {
  await redis.xgroup("CREATE", key, GROUP, "0", "MKSTREAM").catch((error) => {
    if (!/BUSYGROUP/.test(String(error))) throw error;
  });
}

function nullIfDenied(error: Error): null {
  if (/^(NOPERM|ERR) /.test(error.message)) return null;
  throw error;
}

/** Calls `read` over and over on a connection of its own, through any outage, until stopped. */
export function readBlocking(runtime: Runtime, read: (redis: Redis, signal: AbortSignal) => Promise<void>) {
  const redis = runtime.newRedis({ commandTimeout: BLOCK_MS + 3000 });
  const warn = warnSparingly(runtime.log, "Reading from Redis failed");
  const stopping = new AbortController();
  const { signal } = stopping;
  /** Null where the server denies CLIENT: a stop then waits for the read to end. */
  let clientId: number | null | undefined;
  redis.on("close", () => {
    clientId = undefined;
  });

  const loop = (async () => {
    while (!signal.aborted) {
      try {
        if (redis.status !== "ready") await once(redis, "ready", { signal });
        if (clientId === undefined) clientId = await redis.client("ID").catch(nullIfDenied);
        if (!signal.aborted) await read(redis, signal);
      } catch (error) {
        if (!signal.aborted) warn(error);
        await pause(100, signal);
      }
    }
  })();

  return {
    /** Ends the read by asking Redis to answer it: hanging up could drop entries already on their way. */
    async stop() {
      stopping.abort();
      if (clientId) await runtime.redis.client("UNBLOCK", clientId).catch(() => redis.disconnect());
      await loop;
      redis.disconnect();
    },
  };
}

// Redis caps a stream by entries only. So writers count their bytes, and each time `bytes` more have been
// written they cut the stream where it ended the time before. It keeps at least that much, and about twice at most.
const COUNT_AND_CUT = `
if redis.call('HINCRBY', KEYS[2], 'bytes', ARGV[1]) < tonumber(ARGV[2]) then return end
local mark = redis.call('HGET', KEYS[2], 'mark')
if mark then redis.call('XTRIM', KEYS[1], 'MINID', mark) end
redis.call('HSET', KEYS[2], 'bytes', 0, 'mark', ARGV[3])`;

/** A process reports in steps, which spares small entries a second call. */
const REPORT_BYTES = 256 * 1024;
const unreported = new Map<string, number>();

interface Caps {
  entries: number;
  bytes: number;
}

/** Adds an entry to a stream that stays small even if nobody reads it. */
export async function addCapped({ redis, redisKey }: Runtime, stream: string, caps: Caps, fields: string[]) {
  const key = redisKey(stream);
  writeTogether(redis);
  const id = await redis.xadd(key, "MAXLEN", "~", caps.entries, "*", ...fields);
  const bytes = fields.reduce((sum, field) => sum + Buffer.byteLength(field), unreported.get(key) ?? 0);
  unreported.set(key, bytes < REPORT_BYTES ? bytes : 0);
  if (bytes < REPORT_BYTES) return;
  // The entry is in, so its writer must not be told otherwise.
  await redis.eval(COUNT_AND_CUT, 2, key, `${key}:written`, bytes, caps.bytes, id ?? "0").catch(() => {});
}
