import type { Position, StoredEvent } from "@switchboard/core/log/events";
import { eventsAfter, readHead, readHeads } from "@switchboard/core/log/queries";
import { followTail } from "@switchboard/core/log/tail";
import { type Scope, scopeKey } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";
import { type Listener, LiveLog } from "./live-log.ts";

export interface Follower extends Listener {
  /** Resolves when the follower can take more. Only a replay waits for it. */
  drained(): Promise<void>;
}

export interface LogHub {
  /** Gives the follower every event after `from`, stored ones first, until the returned function is called. */
  follow(scope: Scope, from: Position, follower: Follower): () => void;
  stop(): Promise<void>;
}

/** Followers are told of an outage only after this many checks in a row have failed. */
const FAILED_CHECKS = 5;

/** A replay goes out this much at a time, so that it never puts its own reader too far behind. */
const PART_CHARACTERS = 512 * 1024;

function* inParts(events: StoredEvent[]): Generator<StoredEvent[]> {
  let start = 0;
  let size = 0;
  for (const [index, { body }] of events.entries()) {
    size += body.length;
    if (size < PART_CHARACTERS && index < events.length - 1) continue;
    yield events.slice(start, index + 1);
    start = index + 1;
    size = 0;
  }
}

/** One reader of the Redis tail, fanned out to every stream and waiting request of this process. */
export function startLogHub(runtime: Runtime): LogHub {
  const { sql } = runtime;
  const logs = new Map<string, LiveLog>();
  const tail = followTail(runtime, logs);
  let failedChecks = 0;

  // Finds events whose writer could not reach Redis.
  async function checkHeads() {
    const scopes = [...logs.values()].map(({ scope }) => scope);
    for (const head of scopes.length > 0 ? await readHeads(sql, scopes) : []) {
      const log = logs.get(scopeKey(head));
      if (log && head.seq > log.position.seq) void log.fill();
    }
    failedChecks = 0;
  }
  const checks = repeat(runtime.timing.heartbeatMs, checkHeads, () => {
    if (++failedChecks < FAILED_CHECKS) return;
    for (const log of logs.values()) for (const listener of log.listeners.keys()) listener.fail();
  });

  function follow(scope: Scope, from: Position, follower: Follower) {
    const key = scopeKey(scope);
    let left = false;

    async function replayThenListen() {
      let position = from;
      let newest = logs.get(key)?.position ?? (await readHead(sql, scope));
      while (!left && position.seq < (logs.get(key)?.position ?? newest).seq) {
        const { events, lostUpTo } = await eventsAfter(sql, scope, position);
        const last = events.at(-1);
        if (left) return;
        if (lostUpTo) return follower.overtaken();
        if (!last) throw new Error("The log ends before its head");
        position = { seq: last.seq, id: last.id };
        newest = position.seq > newest.seq ? position : newest;
        for (const part of inParts(events)) {
          if (left) return;
          follower.take(part);
          await follower.drained();
        }
      }
      if (left) return;
      const existing = logs.get(key);
      const log = existing ?? new LiveLog(sql, scope, position);
      logs.set(key, log);
      log.listeners.set(follower, position.seq);
      // The tail passed over whatever came while nobody here was listening.
      if (!existing) void log.fill();
      tail.readerCame();
    }

    replayThenListen().catch(() => left || follower.fail());
    return () => {
      left = true;
      const log = logs.get(key);
      if (log?.listeners.delete(follower) && log.listeners.size === 0) logs.delete(key);
    };
  }

  return {
    follow,
    async stop() {
      await Promise.all([tail.stop(), checks.stop()]);
    },
  };
}
