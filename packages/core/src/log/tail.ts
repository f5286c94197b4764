import { EventEmitter, once } from "node:events";
import { type Scope, scopeKey } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { addCapped, readBlocking, type StreamReply } from "@switchboard/shared/runtime/streams";
import { groupBy } from "@switchboard/shared/util/collections";
import type { StoredEvent } from "./events.ts";

/** A long poll leaves and comes back all the time. */
const LINGER_MS = 10_000;

// The newest events of every log, in Redis, so that live readers need not ask Postgres.
// An entry has a field per log and a line per event. JSON holds no raw tab or line break.

const STREAM = "events";
const CAPS = { entries: 200, bytes: 8 * 1024 * 1024 };
const MAX_ENTRY_CHARACTERS = 1024 * 1024;
const MAX_FIELD_CHARACTERS = 256 * 1024;

export async function addToTail(runtime: Runtime, events: (Scope & StoredEvent)[]): Promise<void> {
  let room = MAX_ENTRY_CHARACTERS;
  const fields = [...groupBy(events, scopeKey)].flatMap(([log, batch]) => {
    const lines = batch.map((e) => `${e.seq}\t${e.id}\t${e.type}\t${e.conversation_id ?? ""}\t${e.body}`).join("\n");
    if (lines.length > Math.min(room, MAX_FIELD_CHARACTERS)) return [log, ""];
    room -= lines.length;
    return [log, lines];
  });
  await addCapped(runtime, STREAM, CAPS, fields);
}

/** Readers make up from Postgres for what they had not read yet. */
export async function emptyTail(runtime: Runtime): Promise<void> {
  const trim = () => runtime.redis.xtrim(runtime.redisKey(STREAM), "MAXLEN", 0);
  // An event that was committed just before may still be on its way here.
  setTimeout(() => trim().catch(() => {}), runtime.timing.sweepMs).unref();
  await trim();
}

export interface TailReader {
  /** Events in order, though batches may be lost or swapped. An empty batch was too large to carry. */
  take(events: StoredEvent[]): void;
}

/** Hands each new batch to the reader of its log. While a process has no readers it is not woken for events. */
export function followTail(runtime: Runtime, readers: ReadonlyMap<string, TailReader>) {
  const key = runtime.redisKey(STREAM);
  const arrivals = new EventEmitter();
  let last: string | undefined;
  let wantedAt = Number.NEGATIVE_INFINITY;

  const { stop } = readBlocking(runtime, async (redis, signal) => {
    if (readers.size > 0) wantedAt = performance.now();
    if (performance.now() - wantedAt > LINGER_MS) {
      last = undefined;
      return void (await once(arrivals, "reader", { signal }));
    }
    if (last === undefined) {
      const [newest] = await redis.xrevrange(key, "+", "-", "COUNT", 1);
      last = newest?.[0] ?? "0";
      // What came before this is read from Postgres.
      for (const reader of readers.values()) reader.take([]);
    }
    const reply = (await redis.xread("COUNT", 100, "BLOCK", 2000, "STREAMS", key, last)) as StreamReply;
    for (const [id, fields] of reply?.[0]?.[1] ?? []) {
      last = id;
      for (let index = 0; index < fields.length; index += 2) {
        readers.get(fields[index] ?? "")?.take(decode(fields[index + 1]));
      }
    }
  });
  return { stop, readerCame: () => void arrivals.emit("reader") };
}

function decode(lines: string | undefined): StoredEvent[] {
  return (lines ? lines.split("\n") : []).map((line) => {
    const [seq, id, type, conversation, body] = line.split("\t");
    return { seq: Number(seq), id, type, conversation_id: conversation || null, body } as StoredEvent;
  });
}
