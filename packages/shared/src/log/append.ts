import type { EventConversation, EventPayload } from "../contract/events.ts";
import { idAfter } from "../contract/ids.ts";
import { ifDebugging, requestIdOf } from "../metrics/request-ids.ts";
import { iso } from "../runtime/clock.ts";
import { type Queryable, rows } from "../store/database.ts";
import { type Scope, scopeKey, scopeOf } from "../store/scope.ts";
import type { Transaction } from "../store/transaction.ts";
import { indexBy, uniqueBy } from "../util/collections.ts";
import { insertDeliveries, planDeliveries, queueDeliveries, readSubscribers, type Subscribers } from "./deliveries.ts";
import type { Position, StoredEvent } from "./events.ts";
import { addToTail } from "./tail.ts";

export type EventDraft = EventPayload & {
  scope: Scope;
  conversation?: EventConversation;
  /** When the service learned of what happened, if before this transaction. */
  receivedAt?: number;
};

type Head = Scope & Position;

/** With those of the batch's conversations that a person controls. */
type LockedHead = Head & { with_humans: string[] };

/**
 * Adds events to their logs, with their webhook deliveries. A log's head row stays locked until the commit,
 * so id order is commit order and a reader using `after` can skip nothing. Call it once, last in a transaction.
 * A caller that has read the logs' subscribers along with something else saves a round trip by passing them.
 */
export async function append(tx: Transaction, drafts: EventDraft[], known?: Subscribers): Promise<void> {
  if (drafts.length === 0) return;
  const { sql, now } = tx;
  const scopes = uniqueBy(drafts, ({ scope }) => scopeKey(scope)).map(({ scope }) => scopeOf(scope));
  const endpoints =
    known && scopes.every((scope) => known.has(scopeKey(scope))) ? known : await readSubscribers(sql, scopes);
  const planned = drafts.map((draft) => {
    const listening = endpoints.get(scopeKey(draft.scope))?.filter(({ events }) => events.includes(draft.type));
    return planDeliveries(listening ?? [], draft.conversation?.id, now);
  });
  queueDeliveries(tx, planned.flat());

  const heads = await lockHeads(sql, scopes, drafts);
  const events = drafts.map((draft) => {
    const head = heads.get(scopeKey(draft.scope));
    if (!head) throw new Error(`${scopeKey(draft.scope)} has no log`);
    return advance(head, draft, now);
  });
  const deliveries = events.flatMap(
    ({ id }, index) => planned[index]?.map((plan) => Object.assign(plan, { event_id: id })) ?? [],
  );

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
  insertDeliveries(tx, deliveries);
  tx.afterCommit(() => addToTail(tx.runtime, events));
  const debug = ifDebugging(tx.runtime.log);
  if (!debug) return;
  tx.afterCommit(async () => {
    for (const [index, { id, type, app_id: app }] of events.entries()) {
      const data = drafts[index]?.data;
      const message = data && "message" in data && typeof data.message === "object" ? data.message.id : undefined;
      debug.debug({ request_id: requestIdOf(id), app, event: id, type, message }, "Stored an event");
    }
  });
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
