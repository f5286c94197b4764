import { writeTogether } from "./redis.ts";
import type { Runtime } from "./runtime.ts";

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
