import { randomUUID } from "node:crypto";
import type { EventType } from "@switchboard/shared/contract/events";
import { SECOND } from "@switchboard/shared/contract/limits";
import { rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeKey, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";

/** The streams of a process that died count for this long. */
const LEASE_MS = 30 * SECOND;

export interface Listeners {
  /** Counts an open stream until the result is called. */
  streaming(scope: Scope): () => void;
  polled(scope: Scope, via: "poll" | "claim", until: number): void;
  /** Writes what is waiting. Never throws. */
  flush(): Promise<void>;
  stop(): Promise<void>;
}

export const hearsMessages = (types: EventType[] | undefined) => !types || types.includes("message.received");

/** Tells the other api processes which apps listen here, with at most one statement a heartbeat. */
export function startListeners({ sql, clock, timing, log }: Runtime): Listeners {
  const process = randomUUID();
  const warn = warnSparingly(log, "Could not record who is listening");
  const streams = new Map<string, { scope: Scope; count: number; renewAt: number }>();
  const waiting = new Map<string, object>();
  let writing = Promise.resolve();

  function vouch(scope: Scope, via: "stream" | "poll" | "claim", until: number) {
    waiting.set(`${scopeKey(scope)}/${via}`, {
      ...scopeOf(scope),
      via,
      process,
      at: iso(clock.now()),
      until: iso(until),
    });
  }

  async function write() {
    const now = clock.now();
    for (const open of streams.values()) {
      if (open.renewAt > now) continue;
      open.renewAt = now + LEASE_MS / 3;
      vouch(open.scope, "stream", now + LEASE_MS);
    }
    const batch = [...waiting.values()];
    if (batch.length === 0) return;
    waiting.clear();
    await sql`
      insert into listeners
      select l.* from json_populate_recordset(null::listeners, ${rows(sql, batch)}) l,
        lateral (select from apps where id = l.app_id for key share skip locked) a
      on conflict (app_id, livemode, via, process) do update set at = excluded.at,
        until = case excluded.via when 'stream' then excluded.until else greatest(listeners.until, excluded.until) end`;
  }

  function flush() {
    writing = writing.then(write).catch(warn);
    return writing;
  }
  const flushes = repeat(timing.heartbeatMs, flush, warn);

  return {
    streaming(scope) {
      const open = streams.get(scopeKey(scope)) ?? { scope, count: 0, renewAt: 0 };
      streams.set(scopeKey(scope), open);
      open.count++;
      return () => {
        if (--open.count > 0) return;
        streams.delete(scopeKey(scope));
        vouch(scope, "stream", clock.now());
      };
    },
    polled: vouch,
    flush,
    stop: () => flushes.stop().then(flush),
  };
}
