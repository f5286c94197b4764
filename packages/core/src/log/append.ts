import { randomBytes } from "node:crypto";
import type { EventConversation, EventPayload } from "@switchboard/shared/contract/events";
import { type Id, timePart } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { Fragment } from "postgres";
import { ifDebugging, requestIdOf } from "../metrics/instruments.ts";
import type { Position, StoredEvent } from "./events.ts";

export type EventDraft = EventPayload & {
  scope: Scope;
  conversation?: EventConversation;
  /** When the service learned of what happened, if before this transaction. */
  receivedAt?: number;
};

/** What Postgres decided about a draft. */
export interface Appended extends Position {
  id: Id<"evt">;
  with_staff: boolean;
}

const [BY_AGENT, BY_STAFF] = ['"control":"agent"', '"control":"human"'];
const DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/** Who did this, if it was in a group. */
export const writerOf = (data: EventPayload["data"]) =>
  "emoji" in data ? data.from : "message" in data ? data.message.from : undefined;

/** An event's JSON from after its id. Its conversation comes before anything that a person wrote. */
function bodyAfterId({ scope, type, conversation, data, receivedAt }: EventDraft, now: number): string {
  if (conversation) conversation.control = "agent";
  const timing = { received_at: iso(receivedAt ?? now), stored_at: iso(now) };
  const { app_id: app, livemode } = scope;
  return JSON.stringify({ type, created_at: timing.stored_at, app, livemode, conversation, data, timing }).slice(1);
}

/**
 * The log's share of the one statement that `publish` makes. A log's head row stays locked until the commit, so id order is
 * commit order, and a reader that uses `after` can skip nothing. An id is the time, the event's `seq` in hexadecimal, and seven
 * random digits. Postgres makes it, so that the head is never locked during a round trip.
 */
export function prepareAppend({ sql, now, runtime }: Transaction, drafts: EventDraft[]) {
  const bodies = drafts.map((draft) => bodyAfterId(draft, now));
  const debug = ifDebugging(runtime.log);
  const random = randomBytes(7 * drafts.length);
  const columns = drafts.map(({ scope: { app_id, livemode }, type, conversation, data }, index) => {
    let salt = "";
    for (let at = 7 * index; at < 7 * index + 7; at++) salt += DIGITS[(random[at] ?? 0) % 32];
    return { app_id, livemode, type, conversation_id: conversation?.id, from_id: writerOf(data), salt };
  });

  return {
    /** A table of the drafts, with their places as `nth`. Bodies go as lines of their own, which spares both sides the escaping. */
    drafts: sql`
      select * from rows from (
        json_to_recordset(${rows(sql, columns)}) as (app_id text, livemode boolean, type text, conversation_id text, from_id text, salt text),
        string_to_table(${bodies.join("\n")}, chr(10))
      ) with ordinality d(app_id, livemode, type, conversation_id, from_id, salt, body, nth)`,

    /** Logs the table `drafts` once `earlierLocks` are taken, and leaves the table `appended`. */
    steps: (earlierLocks: Fragment) => sql`
      heads as materialized (
        select h.*, greatest(substr(h.last_id, 5, 10), ${timePart(now)}) as time
        from (select distinct app_id, livemode from drafts where ${earlierLocks} order by 1, 2) log,
          lateral (select * from log_heads where app_id = log.app_id and livemode = log.livemode for no key update) h),
      timed as materialized (
        select app_id, livemode, seq,
          case when 'evt_' || time || ${inHex(sql, sql`seq + 1`)} > last_id then time else ${nextMillisecond(sql)} end as time
        from heads),
      appended as materialized (
        select *, 'evt_' || time || ${inHex(sql, sql`seq`)} || salt as id,
          coalesce((select control = 'human' from conversations where id = conversation_id), false) as with_staff
        from (
          select d.*, t.time, t.seq + row_number() over (partition by d.app_id, d.livemode order by d.nth) as seq
          from drafts d left join timed t using (app_id, livemode)) numbered),
      logged as (
        insert into events (app_id, livemode, id, seq, type, conversation_id, from_id, body)
        select app_id, livemode, id, seq, type, conversation_id, from_id,
          '{"id":"' || id || '",' || case when with_staff then regexp_replace(body, ${BY_AGENT}, ${BY_STAFF}) else body end
        from appended),
      moved as (
        update log_heads h set seq = n.seq, last_id = n.id
        from (select app_id, livemode, max(seq) as seq, max(id) as id from appended group by 1, 2) n
        where h.app_id = any(array[n.app_id]) and h.livemode = n.livemode)`,

    characters: bodies.reduce((sum, body) => sum + body.length, 0),

    /** The committed events. `appended` is in the drafts' order. */
    stored: (appended: Appended[]) =>
      drafts.map(({ scope: { app_id, livemode }, type, conversation, data }, index): Scope & StoredEvent => {
        const { id, seq, with_staff } = appended[index] as Appended;
        const body = `{"id":"${id}",${with_staff ? bodies[index]?.replace(BY_AGENT, BY_STAFF) : bodies[index]}`;
        const message = "message" in data && typeof data.message === "object" ? data.message.id : undefined;
        debug?.debug({ request_id: requestIdOf(id), app: app_id, event: id, type, message }, "Stored an event");
        return { app_id, livemode, id, seq, type, conversation_id: conversation?.id ?? null, body };
      }),
  };
}

const inHex = (sql: Queryable, number: Fragment) => sql`upper(lpad(to_hex(${number}), 9, '0'))`;

/** `time` plus one, in base 32. It is needed only to pass a head whose id is random after its time, as release 0.1.0 made them. */
const nextMillisecond = (sql: Queryable) => sql`rpad(
  left(rtrim(time, 'Z'), -1) || translate(right(rtrim(time, 'Z'), 1), ${DIGITS.slice(0, -1)}, ${DIGITS.slice(1)}), 10, '0')`;

export async function createLogs(sql: Queryable, app: Id<"app">): Promise<void> {
  await sql`insert into log_heads (app_id, livemode) values (${app}, false), (${app}, true)`;
}
