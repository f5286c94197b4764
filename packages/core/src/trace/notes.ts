import type { Refusal } from "@switchboard/shared/contract/service-error";
import { rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeKey, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";

export type Reason = Pick<Refusal, "type" | "channel_code" | "message" | "hint">;

export type TraceNote =
  | { kind: "refusal"; code: string; detail: Reason }
  /** Why the channel did not take the message at the head of the lane. */
  | { kind: "trouble"; code: ""; detail: { reason: string } }
  /** Somebody polls this conversation alone. */
  | { kind: "poll"; code: ""; detail: { until: number } };

export interface TraceNotes {
  /** `about` is a conversation's id, or that of one of its deliveries or turns. An id that the scope does not own is dropped. */
  add(scope: Scope, about: string, note: TraceNote): void;
  /** Writes what is waiting. Never throws. */
  flush(): Promise<void>;
  stop(): Promise<void>;
}

/** Per app, so that one app's flood does not cost another its notes. */
const MAX_WAITING = 500;

/** Keeps notes in memory, where a repeat replaces its like, and writes them once a heartbeat. A failed write is lost. */
export function startTraceNotes({ sql, clock, timing, log }: Runtime): TraceNotes {
  const warn = warnSparingly(log, "Notes for conversations' traces were lost");
  let waiting = new Map<string, Map<string, object>>();
  let writing = Promise.resolve();

  async function write() {
    const notes = [...waiting.values()].flatMap((ofApp) => [...ofApp.values()]);
    if (notes.length === 0) return;
    waiting = new Map();
    // Skipping locked conversations means that this never waits, and so is in no deadlock with a message.
    await sql`
      insert into trace_notes (conversation_id, kind, code, detail, at)
      select distinct on (c.id, n.kind, n.code) c.id, n.kind, n.code, n.detail, n.at
      from json_to_recordset(${rows(sql, notes)})
        n(app_id text, livemode boolean, about text, kind text, code text, detail json, at timestamptz),
      lateral (
        select id from conversations where app_id = n.app_id and livemode = n.livemode and id = coalesce((
          select e.conversation_id from webhook_deliveries d, events e
          where d.id = n.about and e.app_id = d.app_id and e.livemode = d.livemode and e.id = d.event_id),
          (select conversation_id from turns where id = n.about), n.about)
        for key share skip locked) c
      order by c.id, n.kind, n.code, n.at desc
      on conflict (conversation_id, kind, code) do update set detail = excluded.detail, at = excluded.at
      where trace_notes.at <= excluded.at`;
  }

  function flush() {
    writing = writing.then(write).catch(warn);
    return writing;
  }
  const flushes = repeat(timing.heartbeatMs, flush, warn);

  return {
    add(scope, about, note) {
      if (!/^(conv|dlv|turn)_\w{26}$/.test(about)) return;
      const ofApp = waiting.get(scopeKey(scope)) ?? new Map<string, object>();
      const key = `${about}/${note.kind}/${note.code}`;
      if (ofApp.size >= MAX_WAITING && !ofApp.has(key)) return;
      waiting.set(scopeKey(scope), ofApp.set(key, { ...scopeOf(scope), about, ...note, at: iso(clock.now()) }));
    },
    flush,
    stop: () => flushes.stop().then(flush),
  };
}
