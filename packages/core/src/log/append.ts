import type { EventConversation, EventPayload } from "@switchboard/shared/contract/events";
import { type Id, idAfter } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { type Scope, scopeKey, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy, uniqueBy } from "@switchboard/shared/util/collections";
import { ifDebugging, requestIdOf } from "../metrics/instruments.ts";
import type { Position, StoredEvent } from "./events.ts";
import { addToTail } from "./tail.ts";

export type EventDraft = EventPayload & {
  scope: Scope;
  conversation?: EventConversation;
  /** When the service learned of what happened, if before this transaction. */
  receivedAt?: number;
};

/** With those of the batch's conversations that a person controls. */
type LockedHead = Scope & Position & { with_humans: string[] };

/**
 * Adds events to their logs. A log's head row stays locked until the commit, so id order is commit order and a reader
 * using `after` can skip nothing. Other code calls `publish`, which writes the events' webhook deliveries too.
 */
export async function appendToLog(tx: Transaction, drafts: EventDraft[]): Promise<StoredEvent[]> {
  const { sql, now } = tx;
  const scopes = uniqueBy(drafts, ({ scope }) => scopeKey(scope)).map(({ scope }) => scopeOf(scope));
  const heads = await lockHeads(sql, scopes, drafts);
  const events = drafts.map((draft) => {
    const head = heads.get(scopeKey(draft.scope));
    if (!head) throw new Error(`${scopeKey(draft.scope)} has no log`);
    return advance(head, draft, now);
  });

  // Bodies go as lines of their own, which spares both sides the escaping.
  const columns = events.map(({ app_id, livemode, id, seq, type, conversation_id }) => {
    return { app_id, livemode, id, seq, type, conversation_id };
  });

  tx.send(sql`
      with moved as (
        update log_heads h set seq = n.seq, last_id = n.id
        from json_to_recordset(${rows(sql, [...heads.values()])}) n(app_id text, livemode boolean, seq bigint, id text)
        where h.app_id = any(array[n.app_id]) and h.livemode = n.livemode)
      insert into events (app_id, livemode, id, seq, type, conversation_id, body)
      select * from rows from (
        json_to_recordset(${rows(sql, columns)}) as (app_id text, livemode boolean, id text, seq bigint, type text, conversation_id text),
        string_to_table(${events.map(({ body }) => body).join("\n")}, chr(10)))`);
  tx.afterCommit(() => addToTail(tx.runtime, events));
  const debug = ifDebugging(tx.runtime.log);
  if (!debug) return events;
  tx.afterCommit(async () => {
    for (const [index, { id, type, app_id: app }] of events.entries()) {
      const data = drafts[index]?.data;
      const message = data && "message" in data && typeof data.message === "object" ? data.message.id : undefined;
      debug.debug({ request_id: requestIdOf(id), app, event: id, type, message }, "Stored an event");
    }
  });
  return events;
}

async function lockHeads(sql: Queryable, scopes: Scope[], drafts: EventDraft[]): Promise<Map<string, LockedHead>> {
  const conversations = drafts.flatMap(({ conversation }) => conversation?.id ?? []);
  // Control is read here, since a draft may be older than a download or a channel's call, and this costs no query.
  // No index serves `is not distinct from`, which keeps the plan on the primary key.
  const heads = await sql<LockedHead[]>`
    select h.app_id, h.livemode, h.seq::float8, h.last_id as id, array(
      select id from conversations where id = any(${conversations}::text[]) and control is not distinct from 'human'
    ) as with_humans
    from json_to_recordset(${rows(sql, scopes)}) s(app_id text, livemode boolean)
    join log_heads h on h.app_id = s.app_id and h.livemode = s.livemode
    order by h.app_id, h.livemode for no key update of h`;
  return indexBy(heads, scopeKey);
}

function advance(head: LockedHead, draft: EventDraft, now: number): Scope & StoredEvent {
  const id = idAfter("evt", head.id, now);
  head.id = id;
  head.seq++;
  const { app_id, livemode, seq } = head;
  const { type, conversation, data } = draft;
  if (conversation) conversation.control = head.with_humans.includes(conversation.id) ? "human" : "agent";
  const timing = { received_at: iso(draft.receivedAt ?? now), stored_at: iso(now) };
  const event = { id, type, created_at: timing.stored_at, app: app_id, livemode, conversation, data, timing };
  return { app_id, livemode, id, seq, type, conversation_id: conversation?.id ?? null, body: JSON.stringify(event) };
}

export async function createLogs(sql: Queryable, app: Id<"app">): Promise<void> {
  await sql`insert into log_heads (app_id, livemode) values (${app}, false), (${app}, true)`;
}
